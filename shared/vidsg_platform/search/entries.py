"""Which videos are in the index. The database decides: rows of the vector table with no video are never shown."""

import logging
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from itertools import count
from typing import TYPE_CHECKING

from sqlalchemy import delete, select, update

from vidsg_core.progress import Progress
from vidsg_core.segments import Segments
from vidsg_platform.db.database import Database, upsert
from vidsg_platform.db.tables import IndexEntryRow, Now, VideoRow, new_id
from vidsg_platform.storage import Storage

if TYPE_CHECKING:
    from vidsg_platform.search.vectors import VectorTable

WRITES_BETWEEN_TIDYINGS = 48
# A writer that started from a version which is then pruned could commit over a gap, and be lost.
OLD_VERSIONS_KEPT = timedelta(minutes=10)
_DELETED_AT_ONCE = 10_000

logger = logging.getLogger(__name__)


def open_vectors(storage: Storage, project: str, space: str) -> "VectorTable":
    from vidsg_platform.search.vectors import VectorTable  # LanceDB would slow every command's start

    return VectorTable(storage, project, space)


def add_video(
    database: Database, storage: Storage, video: VideoRow, space: str, cut: Callable[[], Segments], progress: Progress
) -> None:
    """Index the segments that `cut` gives, unless the video has some. `space` names their encoder."""
    from vidsg_platform.search.vectors import rows_of

    vectors, own_id = open_vectors(storage, video.project, space), new_id()
    # The entry comes first, so that no crash leaves vectors that a deletion would miss.
    with database.session() as session:
        entry = upsert(session, IndexEntryRow).values(id=own_id, project=video.project, space=space, video_id=video.id)
        session.execute(entry.on_conflict_do_nothing())
        entry_id = session.scalars(select(IndexEntryRow.id).filter_by(video_id=video.id, space=space)).first() or own_id
    if entry_id != own_id and vectors.has(entry_id):
        return
    version = vectors.add(rows_of(entry_id, video.dataset or "", cut()))
    with database.session() as session:
        was_deleted = session.scalar(select(IndexEntryRow.video_id).filter_by(id=entry_id)) is None
    if was_deleted:
        vectors.delete([entry_id])
    if version % WRITES_BETWEEN_TIDYINGS == 0:
        _tidy(vectors, progress)


def _tidy(vectors: "VectorTable", progress: Progress) -> None:
    """Training an index can take minutes, in one call that reports nothing."""
    pool = ThreadPoolExecutor(1, "index-tidying")
    tidying = pool.submit(vectors.tidy, OLD_VERSIONS_KEPT)
    pool.shutdown(wait=False)
    for seconds in count():
        if wait([tidying], timeout=1).done:
            break
        progress("tidying the search index", seconds, 0)
    if error := tidying.exception():  # Searches are right without it, and another writer may be tidying too.
        logger.warning("The search index will be tidied later: %s", error)


def erase_deleted_videos(database: Database, storage: Storage) -> None:
    """One call takes their vectors out of the index. A later one prunes the old versions that still hold them."""
    is_due = IndexEntryRow.removed_at.is_(None) | (IndexEntryRow.removed_at < Now() - OLD_VERSIONS_KEPT.total_seconds())
    with database.session() as session:
        due = session.scalars(select(IndexEntryRow).filter_by(video_id=None).where(is_due).limit(_DELETED_AT_ONCE))
        by_table = defaultdict(list)
        for entry in due:
            by_table[entry.project, entry.space].append(entry)
    for (project, space), entries in by_table.items():
        vectors, ids = open_vectors(storage, project, space), [entry.id for entry in entries]
        if new_ids := [entry.id for entry in entries if entry.removed_at is None]:
            vectors.delete(new_ids)
        vectors.tidy(OLD_VERSIONS_KEPT)
        with database.session() as session:
            session.execute(delete(IndexEntryRow).where(IndexEntryRow.id.in_(set(ids) - set(new_ids))))
            session.execute(update(IndexEntryRow).where(IndexEntryRow.id.in_(new_ids)).values(removed_at=Now()))
