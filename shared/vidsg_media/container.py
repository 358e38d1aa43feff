"""Opening a file with FFmpeg, as one self-contained piece of media."""

import errno
import io
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from vidsg_core.errors import UnreadableMedia

# Playlists, concat lists and picture sequences are absent: they name other files or addresses.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,nut,ivf,dv,rm,wtv,dhav,yuv4mpegpipe,"
    "h264,hevc,m4v,obu,av1,mp3,wav,flac,aac,aiff"
)


class Cursor(io.RawIOBase):
    """A position of its own in a shared file. It has no name, so FFmpeg judges by content alone."""

    def __init__(self, file: BinaryIO, padding_bytes: int = 0) -> None:
        self._file, self._position = file, 0
        self._file_size = file.seek(0, io.SEEK_END)
        self._size = self._file_size + padding_bytes  # the padding reads as zeros

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        self._file.seek(min(self._position, self._file_size))
        content = self._file.read(size) or bytes(max(0, min(size, self._size - self._position)))
        self._position += len(content)
        return content


def open_cursor(cursor: Cursor, formats: str = _FORMATS) -> InputContainer:
    return av.open(cursor, "r", container_options={"format_whitelist": formats, "protocol_whitelist": "none"})


def open_container(file: BinaryIO, name: str) -> InputContainer:
    try:
        return open_cursor(Cursor(file))
    except av.FFmpegError as error:
        is_broken = error.errno != errno.EINVAL and _has_some_format(file)
        cause = (
            "is cut short or damaged, and cannot be played"
            if is_broken
            else "is not a video or picture in a known format"
        )
        raise UnreadableMedia(f"{name} {cause}.") from error


def _has_some_format(file: BinaryIO) -> bool:
    """FFmpeg answers EINVAL for a format that it recognises and is not allowed to open."""
    try:
        open_cursor(Cursor(file), formats="none").close()
    except av.FFmpegError as error:
        return error.errno == errno.EINVAL
    return True


def picture_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The stream that a player would show. Cover art is not one."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        content = "only sound" if container.streams.audio else "no pictures"
        raise UnreadableMedia(f"{name} has {content}: there is no video stream in it.")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if stream.codec_context is None:
        raise UnreadableMedia(f"{name} uses a video codec that cannot be decoded. Convert it to H.264.")
    return stream
