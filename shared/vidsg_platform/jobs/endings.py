"""Waking the requests that wait for a job as soon as it ends, in this process or, on Postgres, in any."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from vidsg_platform.db.database import Database

_CHANNEL = "vidsg_job_ended"


class Endings:
    """A wake-up can be lost, so a waiter also looks at the job now and then."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._watchers: defaultdict[str, list[Callable[[], object]]] = defaultdict(list)
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None

    @contextmanager
    def watch(self, job_id: str, wake: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._watchers[job_id].append(wake)
            if self._listener is None and not self._database.is_sqlite:
                self._listener = threading.Thread(target=self._listen, name="job-endings", daemon=True)
                self._listener.start()
        try:
            yield
        finally:
            with self._lock:
                self._watchers[job_id].remove(wake)
                if not self._watchers[job_id]:
                    del self._watchers[job_id]

    def notify_on_commit(self, session: Session, job_id: str) -> None:
        if not self._database.is_sqlite:
            session.execute(select(func.pg_notify(_CHANNEL, job_id)))

    def wake(self, job_id: str) -> None:
        with self._lock:
            for wake in self._watchers.get(job_id, ()):
                wake()

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        import psycopg

        engine = self._database.engine
        _, address = engine.dialect.create_connect_args(engine.url)
        while not self._closed.is_set():
            try:
                with psycopg.connect(**address, autocommit=True) as connection:
                    connection.execute(f"LISTEN {_CHANNEL}")
                    while not self._closed.is_set():
                        for notice in connection.notifies(timeout=1):
                            self.wake(notice.payload)
            except psycopg.OperationalError:
                self._closed.wait(1)
