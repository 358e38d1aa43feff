from fastapi.testclient import TestClient
from sqlalchemy import event

from vidsg_core.settings import Settings
from vidsg_gateway.access import Access
from vidsg_gateway.app import create_app
from vidsg_platform.jobs.backend import Backend
from vidsg_testing import large_library, stand_ins
from vidsg_testing.calls import ok
from vidsg_testing.servers import Deployment


def count_instructions(home, video_count):
    """What each read costs SQLite's virtual machine, which, unlike its time, is the same in every run."""
    with Backend(Settings(home=home)) as backend, TestClient(create_app(backend, Access.PRIVATE)) as http:
        reads, ticks, costs = large_library.fill(backend, video_count), [], {}
        event.listen(
            backend.database.engine,
            "checkout",
            lambda connection, *_: connection.set_progress_handler(lambda: ticks.append(0), 1),
        )
        for name, route in reads.items():
            ticks.clear()
            ok(http.get(route))
            costs[name] = len(ticks)
        return costs


def test_reads_do_not_grow_with_the_library(tmp_path):
    small, large = (count_instructions(tmp_path / str(count), count) for count in (160, 640))
    grown = {name for name in small if large[name] > 2 * small[name]}
    # Listing data sets counts their videos in an index, and a sequence reads on until it has enough hits.
    assert grown <= {"data sets", "search: sequence"}


def test_fifty_clients_get_no_error_while_workers_are_busy(tmp_path, cluster_settings):
    with Backend(Settings(home=tmp_path / "home", **cluster_settings)) as backend:
        reads = large_library.fill(backend, 20)
    with Deployment(tmp_path, cluster_settings, ["grounder"], stand_ins.PROGRAM) as deployment:
        assert large_library.crowd(deployment, reads, requests_each=3) == {
            "statuses": {200: 150},
            "workers_were_busy_throughout": True,
        }
