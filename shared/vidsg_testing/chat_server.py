"""A scripted server with OpenAI's chat API."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Scripted(BaseHTTPRequestHandler):
    """`server.answer(request)` gives the reply's content, a whole choice, an error status, or the bytes of a body."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"headers": str(self.headers)})
        answer = self.server.answer(request)
        if isinstance(answer, int):
            body = {"error": {"message": f"no such luck, {self.headers['Authorization']}"}}
        else:
            choice = answer if isinstance(answer, dict) else {"message": {"content": answer}}
            body = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
        with suppress(ConnectionError):  # a cancelled client has gone
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(monkeypatch, answer):
    """The configured LLM, for as long as it lasts. `requests` has what it was asked."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.requests, server.answer = [], answer
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("VIDSG_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("VIDSG_LLM_MODEL", "scripted")
        try:
            yield server
        finally:
            server.shutdown()
