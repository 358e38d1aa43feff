"""What to tell a user about an exception that is not vidsg's own."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from sqlalchemy import exc

from vidsg_core.errors import Conflict, DiskFull, InvalidInput, Unavailable, VidsgError

_POSTGRES_DISK_FULL = "53100"


class DatabaseDown(Unavailable):
    """A step that meets this is tried again."""


def explain(error: Exception) -> VidsgError | None:
    """None for a fault in vidsg itself."""
    if isinstance(error, VidsgError):
        return error
    if isinstance(error, exc.StatementError) and isinstance(error.orig, VidsgError):
        return error.orig
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return InvalidInput(f"The text {error.object!r:.80} holds a broken Unicode character.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull("The disk is full. Free some space, then try again.")
    if isinstance(error, FileNotFoundError):
        return Unavailable(
            f"The file {PurePath(error.filename or str(error)).name} is missing. Its video or model may just have "
            "been deleted; in a cluster, every process needs the same VIDSG_STORAGE_URL."
        )
    if isinstance(error, exc.OperationalError) or (isinstance(error, exc.DBAPIError) and error.connection_invalidated):
        cause = error.orig
        if getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or (
            getattr(cause, "sqlstate", "") == _POSTGRES_DISK_FULL
        ):
            return DiskFull("The database's disk is full. Free some space, then try again.")
        return DatabaseDown(f"The database cannot be used: {str(cause).splitlines()[0]}")
    if isinstance(error, exc.TimeoutError):
        return DatabaseDown("The database is too busy.")
    if isinstance(error, exc.IntegrityError):
        return Conflict("A video or model that this needs was changed or deleted meanwhile. Try again.")
    if isinstance(error, exc.DataError):
        return InvalidInput(f"The database cannot hold a value: {str(error.orig).splitlines()[0]}")
    if type(error).__module__.startswith("botocore") or type(error.__cause__).__module__.startswith("botocore"):
        return Unavailable(f"The S3 storage cannot be used: {error}")
    return None


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        known = explain(error)
        if known is None or known is error:
            raise
        raise known from error
