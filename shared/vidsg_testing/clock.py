"""The passing of time. The clock is the database's, so it is the stored times that move."""

from sqlalchemy import update

from vidsg_platform.db.tables import CallbackRow, ContentRow, GraphRow, JobRow, VideoRow

_TIMES = (VideoRow.created_at, ContentRow.uploaded_at, JobRow.ended_at, GraphRow.superseded_at, CallbackRow.due_at)


def let_time_pass(backend, hours):
    """Leases and workers stay as fresh as they are."""
    for column in _TIMES:
        with backend.database.engine.begin() as connection:
            connection.execute(update(column.class_).where(column.is_not(None)).values({column: column - hours * 3600}))
