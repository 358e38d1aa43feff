"""Whether a file ends in the middle of its own structure.

FFmpeg reads such a file as far as it goes and reports an ordinary end, and the duration in a header
is too often wrong to tell.
"""

import io
from collections.abc import Callable
from typing import BinaryIO

_HEADER_BYTES = 16
_TRANSPORT_PACKETS = ((188, 0), (192, 4))  # (size, offset of the sync byte): plain, and a camcorder's


def is_cut_short(file: BinaryIO) -> bool:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(600)
    if start[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
        return _overruns(file, size, _box_size)
    if start.startswith(b"\x1a\x45\xdf\xa3"):
        return _overruns(file, size, _element_size)
    if start.startswith(b"RIFF"):
        return _overruns(file, size, _riff_size)
    return any(size % step for step, offset in _TRANSPORT_PACKETS if start[offset::step][:3] == b"GGG")


def _overruns(file: BinaryIO, size: int, chunk_size: Callable[[bytes], int]) -> bool:
    """Step from chunk to chunk. A size of 0 stops the walk: what follows is a trailer of some other kind."""
    position = 0
    while position < size:
        file.seek(position)
        if not (step := chunk_size(file.read(_HEADER_BYTES).ljust(_HEADER_BYTES, b"\0"))):
            break
        position += step
    return position > size


def _box_size(header: bytes) -> int:
    """MP4 and QuickTime."""
    if header[4:8].decode("latin-1") not in [
        "ftyp",
        "styp",
        "moov",
        "moof",
        "mdat",
        "sidx",
        "meta",
        "uuid",
        "free",
        "skip",
        "wide",
    ]:
        return 0
    size = int.from_bytes(header[:4])
    return int.from_bytes(header[8:16]) if size == 1 else size


def _element_size(header: bytes) -> int:
    """Matroska and WebM. A live recording leaves sizes unknown, so the walk steps into those elements."""
    id_bytes = 9 - header[0].bit_length()
    size_bytes = 9 - header[id_bytes].bit_length()
    if id_bytes > 4 or size_bytes > 8:
        return 0
    unknown = 2 ** (7 * size_bytes) - 1
    size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
    return id_bytes + size_bytes + (0 if size == unknown else size)


def _riff_size(header: bytes) -> int:
    """AVI. One that was written to a pipe has no size."""
    size = int.from_bytes(header[4:8], "little")
    return 8 + size if header.startswith(b"RIFF") and size != 0xFFFFFFFF else 0
