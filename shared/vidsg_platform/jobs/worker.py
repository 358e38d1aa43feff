"""Workers as threads: all four services' in an embedded process, or one service's in its own."""

import logging
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from typing import Self

from sqlalchemy import delete, select

from vidsg_core.errors import InvalidInput
from vidsg_core.settings import Settings
from vidsg_platform import logs
from vidsg_platform.db.database import upsert
from vidsg_platform.db.holds import IS_ACTIVE, IS_TOP_LEVEL
from vidsg_platform.db.tables import JobRow, Now, WorkerRow, new_id
from vidsg_platform.jobs.attempts import StepFunction, attempt
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import explain
from vidsg_platform.jobs.feeds import FeedServer
from vidsg_platform.jobs.leases import attempts_so_far, claim, renew
from vidsg_platform.jobs.lifecycle import transition
from vidsg_platform.jobs.run import Run
from vidsg_platform.jobs.steps import SERVICES, Step, queue_name
from vidsg_platform.jobs.upkeep import Upkeep, repeat

REPORT_EVERY_S = 0.25
STOP_WAIT_S = 8
ABANDON_AFTER_S = 2  # how long a step that has lost its job still keeps the next one waiting
_TRAININGS = queue_name("trainer", is_long=True)

logger = logging.getLogger(__name__)


def find_step(name: str) -> StepFunction:
    """A service, and with it torch, is imported only when a job needs it."""
    service, _, function = name.partition(".")
    return getattr(import_module(f"vidsg_{service}.tasks"), function)


@dataclass
class _Running:
    ended: threading.Event = field(default_factory=threading.Event)
    is_over: threading.Event = field(default_factory=threading.Event)  # it has ended, or was abandoned
    lost_at: float | None = None


class Workers:
    def __init__(self, backend: Backend, services: Sequence[str]) -> None:
        self._backend, self._services = backend, list(services)
        self._id = backend.owner or new_id()
        self._runs: dict[Run, _Running] = {}
        self._retrying: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._stopping = threading.Event()
        self._upkeep = Upkeep(backend)

    def __enter__(self) -> Self:
        self._announce()
        queues = [queue_name(service, is_long=is_long) for service in self._services for is_long in (False, True)]
        self._stop_consumers = [self._consume(queue) for queue in queues]
        if "grounder" in self._services:
            self._stop_consumers.append(FeedServer(self._backend).stop)
        lease_s = self._backend.settings.lease_s
        self._threads = [
            repeat(self._report, min(REPORT_EVERY_S, lease_s / 4), self._stopping),
            repeat(self._announce, lease_s / 4, self._stopping),
        ]
        self._upkeep.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for stop in self._stop_consumers:
            stop()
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
        for running in runs.values():
            running.ended.wait(deadline - time.monotonic())

    def _consume(self, queue: str) -> Callable[[], None]:
        # A training fills the cores and much of the memory by itself.
        places = threading.Semaphore(0 if queue == _TRAININGS else self._backend.settings.steps_at_once - 1)

        def work(job_id: str) -> None:
            logs.job_id.set(job_id)
            try:
                self._take(job_id, queue)
            except Exception as error:
                _warn_of_retry(error)
            finally:
                places.release()

        def start(job_id: str) -> None:
            threading.Thread(target=work, args=(job_id,), name=queue, daemon=True).start()
            places.acquire()  # the next message stays with the broker until it can be started

        return self._backend.broker.consume(queue, start)

    def _take(self, job_id: str, queue: str) -> None:
        attempts = None if self._stopping.is_set() else attempts_so_far(self._backend, job_id, queue)
        if attempts is None:
            return
        # Jobs whose worker died are tried again one at a time, so that only the guilty one uses up its attempts.
        with self._retrying[queue] if attempts else nullcontext():
            if not self._stopping.is_set() and (job := claim(self._backend, job_id, queue)):
                run = Run(self._backend, job)
                running = self._runs[run] = _Running()
                # In a thread of its own, which can be left behind if it hangs.
                threading.Thread(target=self._attempt, args=(run,), name=run.step, daemon=True).start()
                running.is_over.wait()

    def _attempt(self, run: Run) -> None:
        logs.job_id.set(run.job.id)
        try:
            attempt(run, find_step)
        except Exception as error:
            _warn_of_retry(error)
        finally:
            running = self._runs.pop(run)
            running.ended.set()
            running.is_over.set()

    def _is_stalled(self, run: Run) -> bool:
        return time.monotonic() - run.progressed_at > self._backend.settings.stall_s

    def _report(self) -> None:
        """The heartbeat. A lease is renewed only while its step makes progress."""
        for run, running in list(self._runs.items()):
            if running.lost_at is not None:
                if time.monotonic() - running.lost_at > ABANDON_AFTER_S:
                    running.is_over.set()
            elif (is_stalled := self._is_stalled(run)) or not renew(self._backend, run.job, run.report()):
                running.lost_at = time.monotonic()
                run.lost.set()
                if is_stalled:
                    self._give_up(run)

    def _give_up(self, run: Run) -> None:
        stall_s = self._backend.settings.stall_s
        logger.warning("%s of the job %s has made no progress for %g s", run.step, run.job.id, stall_s)
        with transition(self._backend, lock_wait_s=1) as change:
            if job := change.lock_if_held(run.job, run.lease):
                change.end_attempt(job, f"It made no progress for {stall_s:g} s (VIDSG_STALL_S).")

    def _announce(self) -> None:
        """A thread cannot be killed, so a worker is unhealthy while one hangs: it may hold a lock that others need."""
        stuck = sorted({run.step.partition(".")[0] for run in list(self._runs) if self._is_stalled(run)})
        state = {"seen_at": Now(), "stuck_services": stuck}
        with self._backend.database.session() as session:
            services = [] if self._backend.owner else self._services
            present = upsert(session, WorkerRow).values(id=self._id, services=services, **state)
            session.execute(present.on_conflict_do_update(index_elements=["id"], set_=state))
        if (heartbeat_file := self._backend.settings.heartbeat_file) and not stuck:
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


def _warn_of_retry(error: Exception) -> None:
    known = explain(error)
    logger.warning("The job will be tried again: %s", known or error, exc_info=known is None)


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
