"""A web server on loopback that serves a folder, and misbehaves on request."""

import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        """The query says what goes wrong, if anything."""
        fault, _, argument = self.path.partition("?")[2].partition("=")
        with suppress(ConnectionError):
            if fault == "redirect":
                self._start(302, {"Location": unquote(argument) or self.path})
            elif fault == "silent":
                self.server.closing.wait()
            elif fault == "cut":
                self._start(200, {"Content-Length": "1000"})
                self.wfile.write(b"half")
            elif fault in ("endless", "camera"):
                headers = {"Content-Type": "multipart/x-mixed-replace"} if fault == "camera" else {}
                self._start(200, headers | ({"Content-Length": argument} if argument else {}))
                while not self.server.closing.is_set():
                    self.wfile.write(b"more")
                    time.sleep(0.02)
            else:
                super().do_GET()

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class _Server(ThreadingHTTPServer):
    connection_count = 0

    def verify_request(self, *_):
        self.connection_count += 1
        return True


@contextmanager
def serve_folder(folder):
    """Yields the server, with its `url` and its `connection_count`."""
    with _Server(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
