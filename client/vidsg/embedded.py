"""The gateway and the workers as threads of this process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from vidsg_core.errors import Unavailable


def require_services() -> None:
    if find_spec("vidsg_gateway") is None:
        raise Unavailable("Only the vidsg client is installed: set VIDSG_URL to a server, or install vidsg.")


@contextmanager
def run_embedded() -> Iterator[Path]:
    """Yields the gateway's socket. It lies in a private folder, so other users cannot reach it."""
    require_services()
    import uvicorn

    from vidsg_core.settings import Settings
    from vidsg_gateway.access import Access
    from vidsg_gateway.app import create_app
    from vidsg_platform.jobs.backend import Backend
    from vidsg_platform.jobs.steps import SERVICES
    from vidsg_platform.jobs.worker import Workers

    with ExitStack() as stack:
        backend = stack.enter_context(Backend(Settings(), own_jobs_only=True))
        if backend.is_embedded:
            stack.enter_context(Workers(backend, SERVICES))
        path = Path(stack.enter_context(TemporaryDirectory(prefix="vidsg-"))) / "gateway"
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(str(path))
        listener.listen()  # requests queue here until the server has started
        app = create_app(backend, Access.PRIVATE)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=([listener],), name="vidsg-gateway", daemon=True)
        thread.start()
        try:
            yield path
        finally:
            server.should_exit = True
            thread.join()
