import os
import signal

import pytest

from tests.servers import SERVER_SETTINGS, Postgres, Redis, SeaweedS3, find_program

# Tests of Ctrl-C need it even when a shell has started them in the background, with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


def need_program(name, package):
    """Skip without it, unless this is CI, where everything must run."""
    if find_program(name) is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{name} is not installed (it comes with {package})")


@pytest.fixture(scope="session", autouse=True)
def _apart_from_real_data(tmp_path_factory):
    """No test may reach the database, server or home of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in SERVER_SETTINGS:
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
    if find_program("weed") is None:
        pytest.skip("SeaweedFS's `weed` is not installed (conda-forge has it as seaweedfs)")
    with SeaweedS3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def cluster_settings(postgres, redis):
    return {"database_url": postgres.new_database(), "broker_url": redis.new_database()}


@pytest.fixture(params=["embedded", "cluster"])
def either_size(request):
    """The settings of a new, empty vidsg of each size."""
    return {} if request.param == "embedded" else request.getfixturevalue("cluster_settings")
