"""Whether an upload is a video that its data set already holds."""

import posixpath
import unicodedata
from collections.abc import Collection, Sequence

from vidsg_platform.db.tables import VideoRow


def normal_path(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def could_be_one_file(first: str, second: str) -> bool:
    """One path ends with the other, as when a file is named from two folders."""
    tails = (
        "/" + "/".join(part for part in normal_path(p).split("/") if part not in ("", "..")) for p in (first, second)
    )
    shorter, longer = sorted(tails, key=len)
    return longer.endswith(shorter)


def find_same_video(
    copies: Sequence[VideoRow], path: str, origin: str | None, other_ids: Collection[str] = ()
) -> VideoRow | None:
    """Among the videos with the upload's bytes, the one that is the same file, and not just a copy of it.

    Where both `origins` are known, they settle it. `other_ids` are known to be other files.
    """
    for found in (
        [copy for copy in copies if copy.path == path],
        [copy for copy in copies if normal_path(copy.path) == normal_path(path) or (origin and copy.origin == origin)],
    ):
        if found:
            return found[0]
    undecided = (copy for copy in copies if not (origin and copy.origin) and copy.id not in other_ids)
    found = [copy for copy in undecided if could_be_one_file(copy.path, path)]
    return found[0] if len(found) == 1 else None
