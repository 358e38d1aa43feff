"""A distribution's own Firefox, driven over WebDriver BiDi. Playwright drives only its own build."""

import json
import os
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from vidsg_testing.servers import Process, find_program, free_port, wait_until

# With these, Firefox asks no other host for anything.
_PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "media.autoplay.default": 0}


class Tab:
    def __init__(self, connection):
        self._connection, self._numbers, self.errors = connection, count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._connection.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _evaluate(self, expression):
        reply = self._call(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def value(self, expression):
        return self._evaluate(expression).get("value")

    def find(self, selector, text=""):
        """Waits for the first element that has the text, and scrolls to it."""
        search = f"""(() => {{
            const all = [...document.querySelectorAll({json.dumps(selector)})];
            const found = all.find(element => element.textContent.includes({json.dumps(text)}));
            found?.scrollIntoView({{block: "center"}});
            return found;
        }})()"""
        return {"sharedId": wait_until(lambda: self._evaluate(search).get("sharedId"))}

    def _perform(self, kind, actions):
        self._call(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def type(self, text):
        keys = text.replace("\n", "\ue007")  # WebDriver's code for Enter
        self._perform("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def choose_file(self, path):
        self._call("input.setFiles", context=self._context, element=self.find("input[type=file]"), files=[str(path)])


@contextmanager
def open_firefox(folder):
    profile, port = folder / "profile", free_port()
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [find_program("firefox-esr"), "--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    with Process(command, folder / "firefox.log", env=os.environ | {"HOME": str(folder)}) as firefox:
        firefox.wait_for(lambda: "WebDriver BiDi listening" in firefox.log.read_text())
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as connection:
            yield Tab(connection)
