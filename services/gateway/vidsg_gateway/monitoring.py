"""Request ids, the access log and Prometheus metrics. No header or query is logged, so neither is a key."""

import logging
import re
import time
import uuid
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidsg_gateway.problems import error_response
from vidsg_platform import logs
from vidsg_platform.db.tables import JobRow, Now, WorkerRow
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import SERVICES, queue_name

_BUCKETS_S = (0.005, 0.02, 0.1, 0.5, 2, 10, 60, 300)
_PROBES = ("/healthz", "/readyz", "/metrics")

logger = logging.getLogger(__name__)


def live_workers(backend: Backend) -> dict[str, list[WorkerRow]]:
    """For each service, the workers that would take a job sent here."""
    with backend.database.session() as session:
        alive = session.scalars(select(WorkerRow).where(WorkerRow.seen_at > Now() - backend.settings.lease_s)).all()
    if backend.owner:
        return {service: [worker for worker in alive if worker.id == backend.owner] for service in SERVICES}
    return {service: [worker for worker in alive if service in worker.services] for service in SERVICES}


class _JobCollector(Collector):
    """Read from the database, so one gateway reports for the whole cluster."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("vidsg_jobs", "Jobs on record.", labels=["kind", "state"])
        waiting = GaugeMetricFamily("vidsg_queue_waiting", "Jobs that wait for a worker.", labels=["queue"])
        oldest = GaugeMetricFamily("vidsg_queue_oldest_seconds", "The longest such wait.", labels=["queue"])
        workers = GaugeMetricFamily("vidsg_workers", "Workers that are alive.", labels=["service"])
        stuck = GaugeMetricFamily("vidsg_workers_stuck", "Those in which a step hangs.", labels=["service"])
        with self._backend.database.session() as session:
            for kind, state, count in session.execute(
                select(JobRow.kind, JobRow.state, func.count()).group_by(JobRow.kind, JobRow.state)
            ):
                jobs.add_metric([kind, state], count)
            for queue in (queue_name(service, is_long=is_long) for service in SERVICES for is_long in (False, True)):
                backlog = select(func.count(), Now() - func.min(JobRow.published_at)).filter_by(queue=queue, lease=None)
                count, wait_s = session.execute(backlog).one()
                waiting.add_metric([queue], count)
                oldest.add_metric([queue], wait_s or 0)
        for service, alive in live_workers(self._backend).items():
            workers.add_metric([service], len(alive))
            stuck.add_metric([service], sum(service in worker.stuck_services for worker in alive))
        yield from (jobs, waiting, oldest, workers, stuck)


def create_registry(backend: Backend) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_JobCollector(backend))
    ProcessCollector(registry=registry)
    return registry


class MonitoringMiddleware:
    """Also turns whatever is raised below it into a problem document."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        labels = ["operation", "status"]
        self._durations = Histogram(
            "vidsg_request_seconds", "Time to answer a request.", labels, registry=registry, buckets=_BUCKETS_S
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given_id = Headers(scope=scope).get("x-request-id", "")
        request_id = given_id if re.fullmatch(r"[\w-]{1,64}", given_id, re.ASCII) else uuid.uuid4().hex
        logs.request_id.set(request_id)
        started_at, status = time.monotonic(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"x-request-id": request_id, "x-content-type-options": "nosniff", "x-frame-options": "DENY"}
                )
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            if status:
                raise  # breaks the connection, so that half a reply does not pass for a whole one
            await error_response(error)(scope, receive, send_with_headers)
        finally:
            seconds = time.monotonic() - started_at
            operation = getattr(scope.get("route"), "name", None) or "none"
            self._durations.labels(operation, status).observe(seconds)
            if scope["path"] not in _PROBES:
                fields = {"operation": operation, "status": status, "seconds": round(seconds, 4)}
                fields["project"] = scope.get("project")
                logger.info("%s %r %d", scope["method"], scope["path"], status, extra={"fields": fields})
