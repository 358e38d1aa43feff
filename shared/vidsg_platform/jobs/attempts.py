"""One attempt at one step of a job, from calling its function to recording how it ended."""

import inspect
import logging
import time
from collections.abc import Callable

from vidsg_core.errors import VidsgError
from vidsg_core.progress import reporting_to
from vidsg_platform.jobs.failures import DatabaseDown, explain
from vidsg_platform.jobs.lifecycle import transition
from vidsg_platform.jobs.run import LeaseLost, Run
from vidsg_platform.jobs.steps import scratch_prefix

StepFunction = Callable[..., None]

logger = logging.getLogger(__name__)


def attempt(run: Run, find_step: Callable[[str], StepFunction]) -> None:
    """Raises only if the database is down, and the step is then tried again once its lease has ended."""
    started_at = time.monotonic()
    try:
        function = find_step(run.step)
        _, *requests = inspect.signature(function, eval_str=True).parameters.values()
        with reporting_to(run.progress):
            function(run, *(run.request(parameter.annotation) for parameter in requests))
        _commit(run)
    except LeaseLost:
        logger.info("%s was stopped", run.step)
    except Exception as error:
        known = explain(error)
        if isinstance(known, DatabaseDown):
            raise
        logger.log(logging.INFO if known else logging.ERROR, "%s failed: %s", run.step, error, exc_info=not known)
        _fail(run, known or VidsgError(f"{run.step} failed with {type(error).__name__}: {error}"))
    else:
        logger.info("%s took %.3f s", run.step, time.monotonic() - started_at)
        _delete_obsolete_files(run)


def _commit(run: Run) -> None:
    with transition(run.backend) as change:
        job = change.lock_if_held(run.job, run.lease)
        if job is None:
            raise LeaseLost
        if run.commit:
            run.commit(change.session)
        for column, value in run.report().items():
            setattr(job, column, value)
        job.result, job.notes = run.result, list(dict.fromkeys(run.notes))
        change.advance(job)
    if job.state == "succeeded" and job.kind in ("label", "train", "evaluate"):
        run.obsolete_prefixes.append(scratch_prefix(job.id))


def _fail(run: Run, error: VidsgError) -> None:
    with transition(run.backend) as change:
        if job := change.lock_if_held(run.job, run.lease):
            job.counts, job.notes = run.counts, list(dict.fromkeys(run.notes))
            change.end(job, "failed", error.to_problem())


def _delete_obsolete_files(run: Run) -> None:
    try:
        for prefix in run.obsolete_prefixes:
            run.storage.delete(prefix)
    except Exception as error:
        logger.warning("Files that are no longer needed stay until they expire: %s", explain(error) or error)
