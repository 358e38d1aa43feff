"""Whether a file ends before its last packet does.

FFmpeg reads such a file as far as it goes and reports an ordinary end, and the duration in a header is too often
wrong to tell. Most demuxers flag the short packet; those that do not are asked here.
"""

from contextlib import suppress
from typing import BinaryIO

import av
from av.container import InputContainer

from vidsg_media.container import Cursor, open_cursor

_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_PADDING_BYTES = 1 << 22  # more than nearly any compressed frame


def is_cut_short(container: InputContainer, file: BinaryIO, last_time_s: float, last_position: int) -> bool:
    """`container` has been read through. Its last packet had this time, on its own clock, and ended there."""
    size = container.size or 0
    match container.format.name.split(",")[0]:
        case "mov":
            last_entries = (stream.index_entries[-1] for stream in container.streams if len(stream.index_entries))
            return any(entry.pos + entry.size > size for entry in last_entries)
        case "matroska":
            return _goes_on_into_padding(file, last_time_s, last_position)
        case "mpegts":
            return all(size % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
    return False


def _goes_on_into_padding(file: BinaryIO, last_time_s: float, last_position: int) -> bool:
    """Matroska's demuxer drops a short packet without a sign, but delivers it once zeros make it whole."""
    with suppress(av.FFmpegError, OverflowError), open_cursor(Cursor(file, _PADDING_BYTES)) as padded:
        padded.seek(int(last_time_s * av.time_base))
        return any((packet.pos or 0) + packet.size > last_position for packet in padded.demux() if packet.size)
    return False
