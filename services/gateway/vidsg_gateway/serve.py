"""The gateway as a server, with its own workers unless there is a broker."""

import logging
import resource
import signal
import socket
from contextlib import suppress
from types import FrameType

import uvicorn

from vidsg_core.errors import Unavailable
from vidsg_core.settings import Settings
from vidsg_gateway.access import Access, is_loopback
from vidsg_gateway.app import MAX_FORM_FILES, create_app
from vidsg_platform.db.keys import any_key_exists
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import SERVICES
from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_platform.jobs.worker import Workers
from vidsg_platform.logs import configure_logs

logger = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, backend: Backend) -> None:
        super().__init__(config)
        self._backend = backend

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Waiting requests get their 202 now. The signal is not raised again, so that workers can stop."""
        self._backend.endings.close()
        self.force_exit, self.should_exit = self.should_exit and sig == signal.SIGINT, True


def serve(host: str, port: int) -> None:
    settings = Settings()
    configure_logs(settings)
    _allow_many_open_files()
    with _listen(host, port) as listener, Backend(settings) as backend:
        address, port = listener.getsockname()[:2]
        access = Access.LOOPBACK if is_loopback(address) else Access.NETWORK
        if access is Access.NETWORK and not any_key_exists(backend.database):
            logger.warning("Requests are refused until there is an API key. Make one with `vidsg keys create`.")
        config = uvicorn.Config(
            create_app(backend, access), log_config=None, access_log=False, timeout_graceful_shutdown=10
        )
        with Workers(backend, SERVICES) if backend.is_embedded else Upkeep(backend):
            logger.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
            _Server(config, backend).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error}.") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_open_files() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed < 2 * MAX_FORM_FILES:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(2 * MAX_FORM_FILES, most), most))
