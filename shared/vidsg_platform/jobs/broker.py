"""Queues of job ids: Celery's on Redis or, with no broker set, plain ones in this process."""

import logging
import ssl
import threading
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from queue import SimpleQueue
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from vidsg_core.errors import Unavailable
from vidsg_core.settings import Settings

if TYPE_CHECKING:
    from celery import Celery

TASK_NAME = "vidsg.run_step"
_TIMEOUT_S = 3
# While a Celery worker stops, it changes the process's default socket time-out, and then restores it.
_STOPPING = threading.Lock()

logger = logging.getLogger(__name__)


class Broker(ABC):
    def __init__(self, settings: Settings, prefix: str) -> None:
        self._settings, self._prefix = settings, prefix

    @abstractmethod
    def publish(self, messages: Iterable[tuple[str, str]]) -> None:
        """Send (queue, job id) pairs. A failure loses nothing: the sweep publishes them again."""

    @abstractmethod
    def consume(self, queue: str, take: Callable[[str], None]) -> Callable[[], None]:
        """Hand job ids to `take` in a thread, each when it has returned from the last. Returns what stops this."""

    @abstractmethod
    def length(self, queue: str) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    def full_name(self, queue: str) -> str:
        return self._prefix + queue

    def new_app(self) -> "Celery":
        from celery.app import Celery  # most embedded commands never need it

        app = Celery("vidsg", set_as_current=False, fixups=[])
        app.conf.update(
            task_ignore_result=True,
            task_publish_retry=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # none is acknowledged late
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
        )
        if self._settings.broker_url is None:
            app.conf.update(broker_url="memory://localhost/", broker_transport_options={"polling_interval": 0.01})
            return app
        app.conf.broker_url = _with_verified_certificate(self._settings.broker_url)
        app.conf.broker_transport_options = {
            "visibility_timeout": self._settings.visibility_timeout_s,
            "socket_timeout": _TIMEOUT_S,
            "socket_connect_timeout": _TIMEOUT_S,
            "max_retries": 0,
        }
        return app


def _with_verified_certificate(url: str) -> str:
    """Unless told otherwise, kombu accepts any certificate."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": ssl.CERT_REQUIRED.name} | dict(parse_qsl(parts.query))
    if options["ssl_cert_reqs"] not in ("none", ssl.CERT_NONE.name):  # kombu takes a misspelling for "none"
        options = {"ssl_check_hostname": "true"} | options | {"ssl_cert_reqs": ssl.CERT_REQUIRED.name}
    return parts._replace(query=urlencode(options)).geturl()


class RedisBroker(Broker):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "vidsg.")
        self._publisher = self.new_app()

    def publish(self, messages: Iterable[tuple[str, str]]) -> None:
        from kombu.exceptions import OperationalError

        try:
            for queue, job_id in messages:
                self._publisher.send_task(TASK_NAME, (job_id, queue), queue=self.full_name(queue))
        except OperationalError as error:
            logger.warning("The broker is down, so jobs wait in the database: %s", error)

    def consume(self, queue: str, take: Callable[[str], None]) -> Callable[[], None]:
        from celery.exceptions import WorkerShutdown

        app = self.new_app()  # an app has one selection of queues

        @app.task(name=TASK_NAME, shared=False)
        def run_step(job_id: str, queue: str) -> None:
            take(job_id)

        # The solo pool reserves no message while it works, and the blocking loop has no global state.
        worker = app.WorkController(
            hostname=f"{queue}@{uuid.uuid4().hex}",
            queues=[self.full_name(queue)],
            pool="solo",
            concurrency=1,
            use_eventloop=False,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        stopping = ExitStack()

        def run() -> None:
            app.set_current()  # for this thread alone
            with stopping:
                worker.start()

        def shut_down() -> None:
            stopping.enter_context(_STOPPING)
            raise WorkerShutdown

        threading.Thread(target=run, name=queue, daemon=True).start()
        return lambda: worker.consumer.call_soon(shut_down)  # its connection belongs to its thread

    def length(self, queue: str) -> int:
        from kombu.exceptions import ChannelError, OperationalError

        with self._publisher.connection_for_read() as connection:
            try:
                return connection.default_channel.queue_declare(self.full_name(queue), passive=True).message_count
            except ChannelError:
                return 0  # Redis has no empty lists
            except (OperationalError, *connection.connection_errors, *connection.channel_errors) as error:
                raise Unavailable(f"The broker cannot be reached: {error}") from error

    def close(self) -> None:
        self._publisher.close()


class EmbeddedBroker(Broker):
    """Celery's own memory transport polls, which would delay every step."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, f"{uuid.uuid4().hex}.")  # a process may hold several homes
        self._queues: defaultdict[str, SimpleQueue[str | None]] = defaultdict(SimpleQueue)

    def publish(self, messages: Iterable[tuple[str, str]]) -> None:
        for queue, job_id in messages:
            self._queues[queue].put(job_id)

    def consume(self, queue: str, take: Callable[[str], None]) -> Callable[[], None]:
        job_ids = self._queues[queue]

        def run() -> None:
            while (job_id := job_ids.get()) is not None:
                take(job_id)

        threading.Thread(target=run, name=queue, daemon=True).start()
        return lambda: job_ids.put(None)

    def length(self, queue: str) -> int:
        return self._queues[queue].qsize()

    def close(self) -> None:
        """It has no connection."""


def open_broker(settings: Settings) -> Broker:
    return RedisBroker(settings) if settings.broker_url else EmbeddedBroker(settings)
