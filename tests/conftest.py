import os
import signal
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from vidsg_core.settings import Settings
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.jobs import worker
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.steps import SERVICES
from vidsg_testing import stand_ins
from vidsg_testing.calls import Site
from vidsg_testing.servers import SERVER_SETTINGS, Postgres, Redis, SeaweedS3, need_program

# Tests of Ctrl-C need it even when a shell has started them in the background, with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_real_data(tmp_path_factory):
    """No test may reach the database, server or home of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in (*SERVER_SETTINGS, *(name for name in os.environ if name.startswith("VIDSG_LLM_"))):
            patch.delenv(name, raising=False)
        patch.setenv("VIDSG_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def postgres():
    need_program("postgres", "postgresql")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    need_program("redis-server", "redis")
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    need_program("weed", "conda-forge's seaweedfs")
    with SeaweedS3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def cluster_settings(postgres, redis):
    return {"database_url": postgres.new_database(), "broker_url": redis.new_database()}


@pytest.fixture(params=["embedded", "cluster"])
def either_size(request):
    """The settings of a new, empty vidsg of each size."""
    return {} if request.param == "embedded" else request.getfixturevalue("cluster_settings")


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
