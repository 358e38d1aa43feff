"""Space that is set aside for when the disk is full. SQLite must write to open its file, and to delete from it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_RESERVE_BYTES = 4 << 20
_ENOUGH_TO_OPEN_BYTES = 256 << 10


def tend_reserve(home: Path) -> None:
    """Fill it while there is room, or give up just enough of it to open the database."""
    with suppress(OSError), (home / "reserve").open("ab") as reserve:
        size_bytes, free_bytes = reserve.tell(), shutil.disk_usage(home).free
        if free_bytes < _ENOUGH_TO_OPEN_BYTES:
            reserve.truncate(max(0, size_bytes + free_bytes - _ENOUGH_TO_OPEN_BYTES))
        elif free_bytes > 2 * (missing_bytes := _RESERVE_BYTES - size_bytes) > 0:
            reserve.write(os.urandom(missing_bytes))  # zeros would take no space where files are compressed


def release_reserve(home: Path) -> None:
    with suppress(OSError):
        os.truncate(home / "reserve", 0)
