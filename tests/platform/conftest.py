from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from tests.platform import stand_ins
from tests.platform.calls import Site
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_shared.jobs import worker
from vidsg_shared.jobs.backend import Backend
from vidsg_shared.jobs.steps import SERVICES
from vidsg_shared.settings import Settings


@pytest.fixture
def start_site(tmp_path, monkeypatch):
    """Starts a gateway and its workers in this process, with stand-ins for the networks."""
    monkeypatch.setattr(worker, "find_step", stand_ins.find_step)
    with ExitStack() as stack:

        def start(*, access=Access.LOOPBACK, services=SERVICES, own_jobs_only=False, **settings):
            backend = stack.enter_context(
                Backend(Settings(home=tmp_path / "home", **settings), own_jobs_only=own_jobs_only)
            )
            if services:
                stack.enter_context(worker.Workers(backend, services))
            http = stack.enter_context(TestClient(create_app(backend, access), base_url="http://localhost"))
            return Site(http, backend)

        yield start


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def either_site(start_site, either_size):
    return start_site(**either_size)
