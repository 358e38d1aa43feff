"""The FastAPI application."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from vidsg_gateway.access import Access, AccessMiddleware
from vidsg_gateway.monitoring import MonitoringMiddleware, create_registry
from vidsg_gateway.problems import PROBLEM_RESPONSES, handle_http_error, handle_validation_error
from vidsg_gateway.routes import corrections, health, jobs, models, search, watch, work
from vidsg_gateway.videos import routes as videos
from vidsg_platform.jobs.backend import Backend

WEB_FOLDER = Path(__file__).with_name("web")
# Each file of a form is an open file, or up to a megabyte of memory. More go in an archive.
MAX_FORM_FILES = 5000


def create_app(backend: Backend, access: Access) -> FastAPI:
    app = FastAPI(
        title="vidsg",
        summary="Frame-level scene graphs from video, learned from ordinary captions.",
        version=version("vidsg"),
        docs_url=None,  # both viewers load their scripts from other sites
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: handle_http_error, RequestValidationError: handle_validation_error},
        form_limits={"max_files": MAX_FORM_FILES},
    )
    app.state.backend, app.state.access, app.state.registry = backend, access, create_registry(backend)

    # The middleware checks keys; this dependency only describes them in the OpenAPI document.
    bearer = Depends(HTTPBearer(auto_error=False, scheme_name="api_key"))
    for resource in (work, jobs, videos, corrections, models, search):
        app.include_router(resource.router, prefix="/v1", dependencies=[bearer], responses=PROBLEM_RESPONSES)
    app.include_router(health.metrics_router, dependencies=[bearer], responses=PROBLEM_RESPONSES)
    app.include_router(watch.router, prefix="/v1")  # it checks keys itself
    app.include_router(health.router)
    app.frontend("/", directory=WEB_FOLDER, fallback=None, check_dir=False)

    # The last one added runs first.
    app.add_middleware(AccessMiddleware, backend=backend, access=access)
    app.add_middleware(MonitoringMiddleware, registry=app.state.registry)
    if backend.settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=backend.settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "Content-Disposition", "Retry-After", "X-Job-Id", "X-Request-Id"],
        )
    return app
