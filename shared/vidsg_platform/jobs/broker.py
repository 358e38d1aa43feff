"""Celery queues, on Redis or in this process."""

import logging
import uuid
from collections.abc import Iterable
from typing import Any

from celery import Celery
from kombu.exceptions import ChannelError, OperationalError
from kombu.transport import memory

from vidsg_core.errors import Unavailable
from vidsg_core.settings import Settings

TASK_NAME = "vidsg.run_step"
_TIMEOUT_S = 3

logger = logging.getLogger(__name__)


class _BlockingChannel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=1)


class BlockingMemoryTransport(memory.Transport):
    """Celery's `memory://`, but a consumer blocks on its one queue, so it wakes at once and never polls."""

    Channel = _BlockingChannel
    polling_interval = 0


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Memory queues are global to the process, which may hold several homes.
        self._prefix = "vidsg." if settings.broker_url else f"{uuid.uuid4().hex}."
        self._publisher = self.new_app()

    def new_app(self) -> Celery:
        app = Celery("vidsg", set_as_current=False, fixups=[])
        app.conf.update(
            broker_url=self._settings.broker_url or "memory://localhost/",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # none is acknowledged late
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
        )
        if self._settings.broker_url:
            app.conf.broker_transport_options = {
                "visibility_timeout": self._settings.visibility_timeout_s,
                "socket_timeout": _TIMEOUT_S,
                "socket_connect_timeout": _TIMEOUT_S,
                "max_retries": 0,
            }
        else:
            app.conf.broker_transport = f"{__name__}:{BlockingMemoryTransport.__name__}"
        return app

    def close(self) -> None:
        self._publisher.close()

    def full_name(self, queue: str) -> str:
        return self._prefix + queue

    def publish(self, messages: Iterable[tuple[str, str]]) -> None:
        """Send (queue, job id) pairs. A failure loses nothing: the sweep publishes them again."""
        try:
            for queue, job_id in messages:
                self._publisher.send_task(TASK_NAME, (job_id, queue), queue=self.full_name(queue))
        except OperationalError as error:
            logger.warning("The broker is down, so jobs wait in the database: %s", error)

    def length(self, queue: str) -> int:
        with self._publisher.connection_for_read() as connection:
            try:
                return connection.default_channel.queue_declare(self.full_name(queue), passive=True).message_count
            except ChannelError:
                return 0  # Redis has no empty lists
            except (OperationalError, *connection.connection_errors, *connection.channel_errors) as error:
                raise Unavailable(f"The broker cannot be reached: {error}") from error
