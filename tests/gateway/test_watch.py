"""The WebSocket of a live feed, in both sizes."""

import io

import pytest
from PIL import Image

from vidsg_core.timed_pictures import pack_picture
from vidsg_gateway.routes import watch
from vidsg_platform.db.keys import create_key
from vidsg_testing.samples import compose

URL = "ws://localhost/v1/watch"


def jpeg():
    Image.fromarray(compose({"person": (0.2, 0.1, 0.8, 0.9)})).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def first_of(socket, *kinds):
    while (message := socket.receive_json())["type"] not in kinds:
        pass
    return message


def test_a_picture_reaches_a_grounder_and_its_graph_comes_back(either_site):
    with either_site.http.websocket_connect(URL) as socket:
        socket.send_json({})
        socket.send_bytes(pack_picture(0, jpeg()))
        socket.send_json({"type": "end"})
        assert "person" in [thing["label"] for thing in first_of(socket, "frame", "error")["objects"]]


@pytest.mark.parametrize(
    ("settings", "picture", "cause"),
    [
        ({"fsp": 2}, None, "fsp"),
        ({}, b"short", "big-endian"),
        ({}, pack_picture(0, b"#EXTM3U"), "neither a JPEG nor a PNG"),
    ],
)
def test_a_wrong_message_gets_a_problem(site, settings, picture, cause):
    with site.http.websocket_connect(URL) as socket:
        socket.send_json(settings)
        if picture:
            socket.send_bytes(picture)
        assert cause in first_of(socket, "error")["error"]["detail"]


def test_callers_are_checked_as_for_any_request_and_a_missing_grounder_is_told(start_site, monkeypatch):
    monkeypatch.setattr(watch, "GROUNDER_WAIT_S", 0)
    site = start_site(services=())

    def status(settings, **headers):
        with site.http.websocket_connect(URL, headers=headers) as socket:
            socket.send_json(settings)
            return socket.receive_json()["error"]["status"]

    assert status({}, origin="http://elsewhere.example") == 403
    _, secret = create_key(site.backend.database, "default", "test")
    assert status({}) == status({"api_key": "wrong"}) == 401
    assert status({"api_key": secret}) == status({}, authorization=f"Bearer {secret}") == 503
