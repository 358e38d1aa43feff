"""A LanceDB table of segments for each project and encoder, in the same folder or bucket as the other files.

Lance commits a write by creating the next version's file only if it does not exist, so writers need no lock.
"""

import hashlib
import json
import math
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any, TypeVar

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import Bitmap, BTree, IvfRq

from vidsg_core.segments import Segments
from vidsg_platform.storage import Storage

Result = TypeVar("Result")

PREFIX = "search"
# A smaller table is read whole, which is exact and quick enough.
LEAST_INDEXED_ROWS = 1 << 14
PARTITION_ROWS = 1024
# Partitions group like scenes, and a rare thing can be in any of them. Their one-bit codes are quick to read, so all
# are, up to this many.
PROBED_PARTITIONS = 2048
# Compaction rewrites a file until it has this many rows.
FILE_ROWS = 1 << 14
CACHE_BYTES = 512 << 20


@dataclass
class StoredSegments(Segments):
    entry_ids: np.ndarray  # [N]


@lru_cache(maxsize=4)
def _connect(url: str) -> lancedb.DBConnection:
    options = {}
    # Unlike botocore, Lance refuses plain HTTP, and needs a region even for a store that has none.
    if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
        options = {"endpoint": endpoint, "region": region, "allow_http": "true"}
    session = lancedb.Session(index_cache_size_bytes=CACHE_BYTES, metadata_cache_size_bytes=CACHE_BYTES // 8)
    return lancedb.connect(url, storage_options=options, session=session)


def _digest(*names: str) -> str:
    """Stands for users' names in paths and filters."""
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:24]


def _is_one_of(entry_ids: Iterable[str]) -> str:
    return f"entry_id IN ({', '.join(map(repr, entry_ids))})"


def rows_of(entry_id: str, dataset: str, segments: Segments) -> pa.Table:
    count, width = segments.embeddings.shape
    return pa.table(
        {
            "entry_id": [entry_id] * count,
            "dataset": [_digest(dataset)] * count,
            "start_s": segments.starts_s.astype(np.float64),
            "end_s": segments.ends_s.astype(np.float64),
            # Half floats would halve the files, but Lance trains an index on them many times slower.
            "embedding": pa.FixedSizeListArray.from_arrays(segments.embeddings.astype(np.float32).ravel(), width),
        }
    )


def _segments_in(rows: pa.Table) -> StoredSegments:
    embeddings = rows["embedding"].combine_chunks()
    return StoredSegments(
        starts_s=rows["start_s"].to_numpy(),
        ends_s=rows["end_s"].to_numpy(),
        embeddings=embeddings.flatten().to_numpy().reshape(-1, embeddings.type.list_size),
        entry_ids=rows["entry_id"].to_numpy(),
    )


class VectorTable:
    def __init__(self, storage: Storage, project: str, space: str) -> None:
        self._database, self._name = _connect(storage.url(PREFIX)), _digest(project, space)

    def _use(self, action: Callable[[Any], Result]) -> Result | None:
        """None while there is no table. A version can be pruned under its reader, who then takes the newest."""
        try:
            table = self._database.open_table(self._name)
        except ValueError as error:
            if "was not found" in str(error):
                return None
            raise
        try:
            return action(table)
        except (RuntimeError, OSError):
            table.checkout_latest()
            return action(table)

    def add(self, rows: pa.Table) -> int:
        """Returns the number of the version that this made."""
        if version := self._use(lambda table: table.add(rows).version):
            return version
        self._database.create_table(self._name, schema=rows.schema, exist_ok=True)
        return self.add(rows)

    def has(self, entry_id: str) -> bool:
        return bool(self._use(lambda table: table.count_rows(_is_one_of([entry_id]))))

    def delete(self, entry_ids: Collection[str]) -> None:
        self._use(lambda table: table.delete(_is_one_of(entry_ids)))

    def nearest(self, direction: np.ndarray, count: int, dataset: str | None) -> StoredSegments | None:
        """The segments whose embeddings go furthest in a direction [D]; approximately, once there is an index."""

        def read(table: Any) -> StoredSegments:
            query = table.search(direction).distance_type("dot").minimum_nprobes(PROBED_PARTITIONS).limit(count)
            if dataset is None:
                return _segments_in(query.maximum_nprobes(PROBED_PARTITIONS).to_arrow())
            # A small data set has few rows in each partition, so the search goes on until it has enough.
            return _segments_in(query.maximum_nprobes(0).where(f"dataset = {_digest(dataset)!r}").to_arrow())

        return self._use(read)

    def overlapping(self, spans: Collection[tuple[str, float, float]]) -> StoredSegments | None:
        """The segments that touch any (entry id, start, end)."""
        touches = " OR ".join(f"(entry_id = {id_!r} AND start_s <= {to} AND end_s >= {at})" for id_, at, to in spans)
        condition = f"{_is_one_of({span[0] for span in spans})} AND ({touches})"
        return self._use(lambda table: _segments_in(table.search().where(condition).limit(None).to_arrow()))

    def tidy(self, old_versions_kept: timedelta) -> None:
        """Merges small files and brings the indexes up to date. The vector index is retrained as the rows double."""

        def tidy(table: Any) -> None:
            table.optimize(
                cleanup_older_than=old_versions_kept,
                compaction_options={"target_rows_per_fragment": FILE_ROWS, "materialize_deletions_threshold": 0.0},
            )
            if (rows := table.count_rows()) < LEAST_INDEXED_ROWS:
                return
            names = {index.columns[0]: index.name for index in table.list_indices()}
            for column, kind in (("entry_id", BTree()), ("dataset", Bitmap())):
                if column not in names:
                    table.create_index(column, config=kind)
            if names.get("embedding") != (name := f"embeddings_{int(math.log2(rows))}"):
                vectors = IvfRq("dot", rows // PARTITION_ROWS, num_bits=1, max_iterations=15, sample_rate=64)
                table.create_index("embedding", config=vectors, name=name)
                if "embedding" in names:
                    table.drop_index(names["embedding"])

        self._use(tidy)
