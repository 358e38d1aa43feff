"""Celery workers as threads: all four services' in an embedded process, or one service's in its own."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Self

from celery.bootsteps import CLOSE
from celery.worker import WorkController
from sqlalchemy import delete, select

from vidsg_core.errors import InvalidInput, VidsgError
from vidsg_core.settings import Settings
from vidsg_platform import logs
from vidsg_platform.db.database import upsert
from vidsg_platform.db.tables import JobRow, Now, WorkerRow, new_id
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.broker import TASK_NAME
from vidsg_platform.jobs.failures import DatabaseDown, explain
from vidsg_platform.jobs.lifecycle import IS_ACTIVE, IS_TOP_LEVEL, claim, renew, transition
from vidsg_platform.jobs.run import LeaseLost, Run
from vidsg_platform.jobs.steps import SERVICES, Step, queue_name, scratch_prefix
from vidsg_platform.jobs.turns import PROCESS_TURNS
from vidsg_platform.jobs.upkeep import Upkeep, repeat

REPORT_EVERY_S = 0.25
STOP_WAIT_S = 8
STEPS_AT_ONCE = 4  # of one queue; all but the last have made room and are ending

logger = logging.getLogger(__name__)


def find_step(name: str) -> Callable[[Run], None]:
    """A service, and with it torch, is imported only when a job needs it."""
    service, _, function = name.partition(".")
    return getattr(import_module(f"vidsg_{service}.tasks"), function)


class Workers:
    def __init__(self, backend: Backend, services: Sequence[str]) -> None:
        self._backend, self._services = backend, list(services)
        self._id = backend.owner or new_id()
        self._runs: dict[Run, threading.Event] = {}  # each with whether it has finished
        self._consumers: list[WorkController] = []
        self._stopping = threading.Event()
        self._upkeep = Upkeep(backend)

    def __enter__(self) -> Self:
        self._announce()
        for service in self._services:
            for is_long in (False, True):
                self._start_consumer(queue_name(service, is_long=is_long))
        lease_s = self._backend.settings.lease_s
        self._threads = [
            repeat(self._report, min(REPORT_EVERY_S, lease_s / 4), self._stopping),
            repeat(self._announce, lease_s / 4, self._stopping),
        ]
        self._upkeep.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._stop_consumers()
        self._upkeep.__exit__()
        for thread in self._threads:
            thread.join()
        runs = dict(self._runs)
        for run in runs:
            run.lost.set()
        try:
            self._hand_back(list(runs))
        except Exception as error:
            logger.warning("Unfinished jobs stay leased for now: %s", explain(error) or error)
        # Python must not exit under a thread that is inside a network's native code.
        deadline = time.monotonic() + STOP_WAIT_S
        for finished in runs.values():
            finished.wait(deadline - time.monotonic())

    def _start_consumer(self, queue: str) -> None:
        broker = self._backend.broker
        app = broker.new_app()  # an app has one selection of queues
        places = threading.Semaphore(STEPS_AT_ONCE)

        def work(job_id: str, queue: str, leaves_room: threading.Event) -> None:
            with places:
                self._take(job_id, queue, leaves_room)
            leaves_room.set()

        @app.task(name=TASK_NAME, shared=False)
        def run_step(job_id: str, queue: str) -> None:
            leaves_room = threading.Event()
            threading.Thread(target=work, args=(job_id, queue, leaves_room), name=queue, daemon=True).start()
            leaves_room.wait()

        # The solo pool reserves no message while it works, and the blocking loop has no global state.
        consumer = WorkController(
            app=app,
            hostname=f"{queue}@{self._id}",
            queues=[broker.full_name(queue)],
            pool="solo",
            concurrency=1,
            use_eventloop=False,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
            ready_callback=lambda _: self._stop_consumers() if self._stopping.is_set() else None,
        )
        self._consumers.append(consumer)

        def consume() -> None:
            app.set_current()  # for this thread alone
            consumer.start()
            consumer.consumer.shutdown()

        threading.Thread(target=consume, name=queue, daemon=True).start()

    def _stop_consumers(self) -> None:
        """Each notices within two seconds, and claims nothing meanwhile, so nobody needs to wait for it."""
        for consumer in self._consumers:
            consumer.consumer.blueprint.state = CLOSE

    def _take(self, job_id: str, queue: str, leaves_room: threading.Event) -> None:
        logs.job_id.set(job_id)
        try:
            job = None if self._stopping.is_set() else claim(self._backend, job_id, queue, new_id())
            if job:
                self._attempt(Run(self._backend, job, leaves_room))
        except Exception as error:
            known = explain(error)
            logger.warning("The job will be tried again: %s", known or error, exc_info=known is None)

    def _attempt(self, run: Run) -> None:
        step, started_at = run.job.steps[run.job.step_index], time.monotonic()
        self._runs[run] = threading.Event()
        try:
            PROCESS_TURNS.join(run)
            try:
                find_step(step)(run)
            finally:
                PROCESS_TURNS.leave(run)
            self._commit(run)
            logger.info("%s took %.3f s", step, time.monotonic() - started_at)
        except LeaseLost:
            logger.info("%s was stopped", step)
        except Exception as error:
            known = explain(error)
            if isinstance(known, DatabaseDown):
                raise
            logger.log(logging.INFO if known else logging.ERROR, "%s failed: %s", step, error, exc_info=not known)
            self._fail(run, known or VidsgError(f"{step} failed with {type(error).__name__}: {error}"))
        finally:
            self._runs.pop(run).set()

    def _commit(self, run: Run) -> None:
        with transition(self._backend) as change:
            job = change.lock_if_held(run.job, run.lease)
            if job is None:
                raise LeaseLost
            if run.commit:
                run.commit(change.session)
            for column, value in run.report().items():
                setattr(job, column, value)
            job.result = run.result
            change.advance(job)
        if job.state == "succeeded" and job.kind in ("label", "train", "evaluate"):
            run.obsolete_prefixes.append(scratch_prefix(job.id))
        for prefix in run.obsolete_prefixes:
            run.storage.delete(prefix)

    def _fail(self, run: Run, error: VidsgError) -> None:
        with transition(self._backend) as change:
            if job := change.lock_if_held(run.job, run.lease):
                job.counts = run.counts
                change.end(job, "failed", error.to_problem())

    def _report(self) -> None:
        for run in list(self._runs):
            if not renew(self._backend, run.job, run.report()):
                run.lost.set()

    def _announce(self) -> None:
        with self._backend.database.session() as session:
            services = [] if self._backend.owner else self._services
            present = upsert(session, WorkerRow).values(id=self._id, services=services, seen_at=Now())
            session.execute(present.on_conflict_do_update(index_elements=["id"], set_={"seen_at": Now()}))
        if heartbeat_file := self._backend.settings.heartbeat_file:
            heartbeat_file.touch()

    def _hand_back(self, runs: list[Run]) -> None:
        """A one-off command cancels its jobs; a server's go back to their queues, with no attempt spent."""
        with transition(self._backend) as change:
            change.session.execute(delete(WorkerRow).filter_by(id=self._id))
            if self._backend.owner:
                for own in change.session.scalars(
                    select(JobRow).filter_by(owner=self._id).where(IS_TOP_LEVEL, IS_ACTIVE)
                ).all():
                    change.cancel(own)
            for run in runs:
                if job := change.lock_if_held(run.job, run.lease):
                    job.attempts -= 1
                    change.enter_step(job)


def run_worker(service: str) -> None:
    """Serve one service's queues until interrupted."""
    settings = Settings()
    if service not in SERVICES:
        raise InvalidInput(f"There is no service named {service!r}. There are: {', '.join(SERVICES)}.")
    if settings.broker_url is None:
        raise InvalidInput("A worker needs VIDSG_BROKER_URL. Without one, `vidsg serve` runs its own workers.")
    logs.configure_logs(settings)
    for step in Step:
        if step.startswith(f"{service}."):
            find_step(step)  # a broken install fails now, and the first job does not wait for imports
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with Backend(settings) as backend, Workers(backend, [service]):
        logger.info("The %s is taking jobs", service)
        stop.wait()
