"""Sampling frames from a camera, a network stream or a pipe, through drops."""

import errno
import ssl
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from vidsg_core.errors import InvalidInput, Unavailable, UnreadableMedia
from vidsg_core.ticks import Ticks
from vidsg_core.urls import is_url, without_secrets
from vidsg_media.container import picture_stream
from vidsg_media.decode import Frame
from vidsg_media.display import Display
from vidsg_media.limits import MediaLimits
from vidsg_media.source import VideoInfo

STANDARD_INPUT = "-"
SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps")
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 15, 5
FIRST_PICTURE_TIMEOUT_S = 30  # A camera may send a key frame only every few seconds.
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 4
_SPLICE_S = 10  # a longer jump of the source's clock is no time that has passed
_PLAYLIST_FORMATS = ("hls", "dash")
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")  # FFmpeg makes up 25 frames a second for them
_USUAL_FRAME_S = 0.04
_NETWORK_OPTIONS = {
    "protocol_whitelist": ",".join([*SCHEMES, "rtp", "udp", "tcp", "tls", "crypto", "httpproxy"]),
    "rtsp_transport": "tcp",  # Over UDP, packets are lost whenever the machine is busy.
    "tls_verify": "1",
    "analyzeduration": "500000",  # microseconds; by default FFmpeg looks at 5 s before it gives a frame
}
# Each protocol uses only some of them.
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)


def is_camera(source: str) -> bool:
    return source.isdecimal() or source.startswith(("/dev/video", "/dev/v4l/"))


class LiveSampler:
    """Iterates over the frames displayed at `k / fps`. Time goes on while the source is down."""

    def __init__(self, source: str, *, fps: float, max_side_px: int, note: Callable[[str], None]) -> None:
        """`source` is a camera's number or device, a URL, a pipe, or "-". `note` is told of drops."""
        if is_url(source) and urlsplit(source).scheme not in SCHEMES:
            raise InvalidInput(f"{without_secrets(source)} cannot be watched: the schemes are {', '.join(SCHEMES)}.")
        self._source, self._ticks, self._max_side_px, self._note = source, Ticks(fps), max_side_px, note
        self._name = "Standard input" if source == STANDARD_INPUT else without_secrets(source)
        if source.isdecimal():
            self._name = f"Camera {source}"
        self._limits = MediaLimits()
        self._closed = threading.Event()
        self._first_frame_at: float | None = None
        self._next_tick = 0
        self.is_recording = False  # It has a known length, so it ends and can wait. Known with the first frame.

    def close(self) -> None:
        """From any thread."""
        self._closed.set()

    def __iter__(self) -> Iterator[Frame]:
        pause_s, is_down = FIRST_PAUSE_S, False
        while not self._closed.is_set():
            opening_at = time.monotonic()
            try:
                with closing(self._open()) as container:
                    for frame in self._sample(container):
                        if is_down:
                            self._note(f"{self._name} is back.")
                        pause_s, is_down = FIRST_PAUSE_S, False
                        yield frame
                cause = "it has ended"
                if not self._can_return or self._closed.is_set():
                    return
            except (av.FFmpegError, UnreadableMedia) as error:
                if self._first_frame_at is None or not self._can_return:
                    # FFmpeg's message has the URL's password.
                    raise self._explain(error, time.monotonic() - opening_at) from None
                cause = str(error.strerror) if isinstance(error, av.FFmpegError) else "it has no picture"
            if not is_down:
                self._note(f"{self._name} was lost ({cause}). Reconnecting.")
            self._closed.wait(pause_s)
            pause_s, is_down = min(2 * pause_s, LONGEST_PAUSE_S), True

    @property
    def is_pipe(self) -> bool:
        return not (is_url(self._source) or is_camera(self._source))

    @property
    def _can_return(self) -> bool:
        return not (self.is_pipe or self.is_recording)

    def _open(self) -> InputContainer:
        source, timeout = self._source, (OPEN_TIMEOUT_S, READ_TIMEOUT_S)
        if is_url(source):
            trusted = ssl.get_default_verify_paths().cafile  # FFmpeg's own build may not know where they are
            options = _NETWORK_OPTIONS | ({"ca_file": trusted} if trusted else {})
            return av.open(source, container_options=options, timeout=timeout)
        if is_camera(source) and sys.platform == "darwin":
            return av.open(source, format="avfoundation", container_options={"framerate": "30"})
        if is_camera(source):
            return av.open(f"/dev/video{source}" if source.isdecimal() else source, format="v4l2")
        protocol, path = ("pipe", "0") if source == STANDARD_INPUT else ("file", source)
        return av.open(
            f"{protocol}:{path}", container_options={"protocol_whitelist": protocol, "analyzeduration": "500000"}
        )

    def _explain(self, error: av.FFmpegError | UnreadableMedia, waited_s: float) -> Exception:
        if isinstance(error, UnreadableMedia):
            return error
        if isinstance(error, av.ExitError) or (self._can_return and waited_s >= OPEN_TIMEOUT_S):
            return Unavailable(f"{self._name} does not answer.")
        if isinstance(error, av.InvalidDataError | av.EOFError):
            return UnreadableMedia(f"{self._name} is not a video in a known format, or is cut short.")
        may_be_untrusted = error.errno == errno.EIO and "s://" in self._source
        hint = " If its certificate is your own, name that in SSL_CERT_FILE." if may_be_untrusted else ""
        return Unavailable(f"{self._name} cannot be read: {error.strerror}.{hint}")

    def _sample(self, container: InputContainer) -> Iterator[Frame]:
        """One connection's frames."""
        stream = picture_stream(container, self._name)
        self._limits.check_size(self._name, stream.codec_context.width, stream.codec_context.height)
        pictures = self._decode(container, stream)
        if (shown := next(pictures, None)) is None:
            hint = " An MP4 whose index is at its end cannot be piped: name the file." if self.is_pipe else ""
            raise UnreadableMedia(f"{self._name} has no picture that can be decoded.{hint}")
        if self._first_frame_at is None:
            self._first_frame_at = time.monotonic()
            has_size = container.format.name not in _PLAYLIST_FORMATS and (container.size or 0) > 0
            self.is_recording = is_url(self._source) and (has_size or (container.duration or 0) > 0)
        display = Display(shown, stream.sample_aspect_ratio)
        side_px = min(self._max_side_px, max(display.width, display.height))
        size = VideoInfo(None, display.width, display.height).scaled(side_px)
        self._next_tick = max(self._next_tick, round((time.monotonic() - self._first_frame_at) * self._ticks.fps))
        time_s, frame_s = self._ticks.time_s(self._next_tick), _USUAL_FRAME_S
        if rate := stream.guessed_rate:
            frame_s = float(1 / rate)
        is_timed_by_arrival = self._can_return and container.format.name in _UNTIMED_FORMATS
        started_at = time.monotonic() - time_s
        for picture in chain(pictures, [None]):
            step_s = frame_s
            if is_timed_by_arrival:
                step_s = time.monotonic() - started_at - time_s
            elif picture is not None and picture.time is not None and shown.time is not None:
                step_s = picture.time - shown.time
            time_s += step_s if 0 <= step_s < _SPLICE_S else frame_s
            if (due := self._ticks.count_before(time_s)) > self._next_tick:
                pixels = display.render(shown, size)
                for tick in range(self._next_tick, due):
                    yield Frame(self._ticks.time_s(tick), pixels)
                self._next_tick = due
            shown = picture or shown

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """Damaged packets are passed over, as a player does."""
        give_up_at = time.monotonic() + FIRST_PICTURE_TIMEOUT_S
        for packet in container.demux():
            if self._closed.is_set() or (self._can_return and time.monotonic() > give_up_at):
                return
            if packet.stream_index == stream.index:
                try:
                    pictures = stream.decode(packet)
                except av.InvalidDataError:
                    continue
                yield from pictures
                if pictures:
                    give_up_at = time.monotonic() + FIRST_PICTURE_TIMEOUT_S
