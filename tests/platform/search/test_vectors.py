from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from vidsg_core.arrays import unit
from vidsg_core.segments import Segments
from vidsg_platform.search import vectors
from vidsg_platform.search.entries import OLD_VERSIONS_KEPT
from vidsg_platform.search.vectors import VectorTable, rows_of
from vidsg_platform.storage import Storage


def segments(seed, count):
    starts_s = np.arange(count, dtype=float)
    return Segments(starts_s, starts_s + 1, unit(np.random.default_rng(seed).normal(size=(count, 64))))


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return Storage(str(tmp_path / "my files #1 100%"))
    s3 = request.getfixturevalue("s3")
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return Storage(f"{s3.url}/{tmp_path.name}")


def test_writers_that_race_lose_nothing(storage):
    def write(writer):
        table = VectorTable(storage, "p", "space")
        for number in range(4):
            table.add(rows_of(f"{writer}-{number}", "d", segments(number, 3)))
        if writer == 0:
            table.tidy(OLD_VERSIONS_KEPT)

    with ThreadPoolExecutor(4) as writers:
        list(writers.map(write, range(4)))
    stored = VectorTable(storage, "p", "space").nearest(np.ones(64), 100, None)
    assert len(stored) == 48 and len(set(stored.entry_ids)) == 16
    assert VectorTable(storage, "other", "space").nearest(np.ones(64), 100, None) is None


def test_an_indexed_table_finds_old_new_and_filtered_rows(storage, monkeypatch):
    monkeypatch.setattr(vectors, "LEAST_INDEXED_ROWS", 1024)
    monkeypatch.setattr(vectors, "PARTITION_ROWS", 256)
    monkeypatch.setattr(vectors, "PROBED_PARTITIONS", 2)
    table, videos = VectorTable(storage, "p", "space"), {}
    for name, dataset, count in (("a", "large", 1100), ("b", "small", 5), ("c", "large", 1100), ("new", "large", 5)):
        videos[name] = segments(len(videos), count)
        table.add(rows_of(name, dataset, videos[name]))
        if name != "new":
            table.tidy(OLD_VERSIONS_KEPT)
    assert table._use(lambda lance: sorted(index.name for index in lance.list_indices()))[1] == "embeddings_11"
    for name, video in videos.items():
        best = table.nearest(video.embeddings[3], 1, None)
        assert (best.entry_ids[0], best.starts_s[0]) == (name, 3)
    assert list(table.nearest(np.ones(64), 5, "small").entry_ids) == ["b"] * 5
    assert sorted(table.overlapping([("a", 2.5, 3.5), ("new", 0, 0)]).starts_s) == [0, 2, 3]
    table.delete(["a"])
    assert not table.has("a") and table.has("c")
