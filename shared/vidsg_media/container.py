"""Opening a file with FFmpeg, as one self-contained piece of media."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from vidsg_core.errors import UnreadableMedia
from vidsg_media.truncation import is_cut_short

# Playlists, concat lists and picture sequences are absent: they name other files or addresses.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,mxf,nut,ivf,dv,rm,wtv,dhav,yuv4mpegpipe,"
    "h264,hevc,m4v,obu,av1,mp3,wav,flac,aac,aiff"
)


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file. It has no name, so FFmpeg judges by content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0
        self._size = file.seek(0, io.SEEK_END)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        self._file.seek(min(self._position, self._size))
        content = self._file.read(size)
        self._position += len(content)
        return content


def open_container(file: BinaryIO, name: str) -> InputContainer:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
    try:
        return av.open(_Cursor(file), "r", container_options=options)
    except av.FFmpegError as error:
        cause = (
            "is cut short, and cannot be played"
            if is_cut_short(file)
            else "is not a video or picture in a known format"
        )
        raise UnreadableMedia(f"{name} {cause}.") from error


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
