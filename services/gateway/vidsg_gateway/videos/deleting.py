"""Deleting videos, which must work on a full disk too, since it is the way out."""

from sqlalchemy import ColumnElement, select

from vidsg_core.errors import DiskFull
from vidsg_gateway.caller import Caller
from vidsg_platform.db.tables import VideoRow
from vidsg_platform.db.videos import delete_content_files, delete_unused_contents, delete_videos
from vidsg_platform.jobs.failures import explained
from vidsg_platform.reserve import release_reserve, tend_reserve


def delete_on_request(caller: Caller, chosen: ColumnElement[bool]) -> bool:
    """Whether there were any such videos."""
    database, storage, home = caller.database, caller.storage, caller.settings.home.expanduser()
    with database.session() as session:
        hashes = set(session.scalars(select(VideoRow.sha256).where(chosen)))
    try:
        with explained():
            delete_videos(database, storage, chosen)
    except DiskFull:
        # The database needs room to forget them, so the files go first.
        release_reserve(home)
        others = select(VideoRow.sha256).where(VideoRow.id.not_in(select(VideoRow.id).where(chosen)))
        with database.session() as session:
            unshared = hashes - set(session.scalars(others))
        for sha256 in unshared:
            delete_content_files(storage, sha256)
        delete_videos(database, storage, chosen)
        delete_unused_contents(database, storage, hashes)
        tend_reserve(home)
    return bool(hashes)
