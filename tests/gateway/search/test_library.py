"""Search and summaries with the real networks, as a user meets them."""

import pytest
from sqlalchemy import delete, update

from vidsg import Client
from vidsg_core.settings import Settings
from vidsg_platform.db.graphs import IN_VIEW
from vidsg_platform.db.tables import EventRow, GraphRow, IndexEntryRow
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.search.vectors import VectorTable
from vidsg_testing.samples import write_picture


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDSG_HOME", str(folder / "home"))
        with Client() as client:
            for name in ("cat", "cup", "rocket"):
                write_picture(folder / f"{name}.jpg", name)
                client.predict(folder / f"{name}.jpg", dataset="photos")
            yield client


def found(client, query):
    return [(hit.video.name, hit.matched) for hit in client.search(query).hits]


def test_objects_and_appearance_are_searched(client):
    [(name, matched)] = found(client, "a cat")
    assert name == "cat.jpg" and "object" in matched
    assert found(client, "espresso") == [("cup.jpg", ["appearance"])]
    assert found(client, "a giraffe") == found(client, "someone skiing down a mountain") == []
    assert "cat" in [suggestion.text for suggestion in client.suggestions("ca")]


def test_an_activity_with_no_label_is_judged_by_appearance(client):
    activities = ["a spacecraft waits for lift-off", "knitting a scarf"]
    summaries = client.summary_dataset("photos", activities=activities)
    assert {one.video.name: [activity.matched for activity in one.activities] for one in summaries} == {
        "cat.jpg": [None, None],
        "cup.jpg": [None, None],
        "rocket.jpg": ["appearance", None],
    }


def test_predictions_stored_without_an_index_are_indexed_by_the_next_search(client):
    before = found(client, "a cat"), found(client, "espresso")
    with Backend(Settings()) as backend, backend.database.session() as session:
        session.execute(delete(EventRow).filter_by(predicate=IN_VIEW))
        session.execute(delete(IndexEntryRow))
        session.execute(update(GraphRow).values(awaits_index=True))
    assert (found(client, "a cat"), found(client, "espresso")) == before
    assert [job.state for job in client.jobs(kind="index")] == ["succeeded"]
    assert client.search("a cat").notes == []


def test_a_prediction_outlasts_a_fault_of_the_index(client, tmp_path, monkeypatch):
    def fail(*_):
        raise RuntimeError("the bucket refuses")

    write_picture(tmp_path / "flower.jpg", "flower")
    with monkeypatch.context() as patch:
        patch.setattr(VectorTable, "add", fail)
        client.predict(tmp_path / "flower.jpg", dataset="garden")
        assert "the bucket refuses" in client.search("petals").notes[0]
    [hit] = client.search("a close-up of a flower's petals", dataset="garden").hits
    assert "appearance" in hit.matched
