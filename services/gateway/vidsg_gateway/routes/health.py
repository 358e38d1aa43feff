import logging
from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from vidsg_core.errors import DiskFull
from vidsg_core.schemas.api.common import Readiness
from vidsg_gateway.monitoring import live_workers
from vidsg_platform.db.tables import WorkerRow
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import explain
from vidsg_platform.jobs.steps import SERVICES

logger = logging.getLogger(__name__)

router = APIRouter(tags=["health"])
metrics_router = APIRouter(tags=["health"])


@router.get("/healthz")
async def get_health() -> dict[str, str]:
    """Requests are being taken."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"model": Readiness, "description": "Something is down."}})
def get_readiness(request: Request, response: Response) -> Readiness:
    """Whether a job sent now would run."""
    backend: Backend = request.app.state.backend
    workers: dict[str, list[WorkerRow]] = {}
    checks = {
        "database": _check("database", lambda: workers.update(live_workers(backend))),
        "broker": _check("broker", lambda: backend.broker.length(SERVICES[0])),
        "storage": _check("storage", lambda: backend.storage.write("readyz", b"ok")),
    }
    checks |= {service: _check_workers(service, alive) for service, alive in workers.items()}
    ready = all(check == "ok" for check in checks.values())
    response.status_code = 200 if ready else 503
    return Readiness(ready=ready, checks=checks)


def _check_workers(service: str, alive: list[WorkerRow]) -> str:
    if not alive:
        return "no worker is running"
    return "a step hangs; restart its worker" if all(service in w.stuck_services for w in alive) else "ok"


def _check(part: str, use: Callable[[], object]) -> str:
    try:
        use()
    except Exception as error:
        # The cause names hosts and users, and this route needs no key.
        logger.warning("The %s is not ready: %s", part, explain(error) or error)
        return "its disk is full" if isinstance(explain(error), DiskFull) else "it cannot be used; the log says why"
    return "ok"


@metrics_router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
