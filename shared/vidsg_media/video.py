"""Video files, through FFmpeg."""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from typing import BinaryIO

import av

from vidsg_core.errors import UnreadableMedia
from vidsg_core.ticks import Ticks
from vidsg_media.container import open_container, picture_stream
from vidsg_media.display import Display
from vidsg_media.limits import MediaLimits
from vidsg_media.skipping import decode_wanted
from vidsg_media.source import Render, VideoInfo
from vidsg_media.truncation import is_cut_short

_INDEXED_FORMATS = ("mov", "matroska", "avi")
_FORMATS_WITH_DECODING_TIMES_ONLY = ("avi", "asf")
_BROADCAST_FORMATS = ("mpegts", "mpeg")
_SPLICE_S = 10  # in a broadcast stream, a longer jump of the clock is a join between two recordings
_LONGEST_LAST_FRAME_S = 3600
_LEAST_BYTES_PER_S = 100
_LEAST_INDEX_BYTES = 16  # a whole AVI or Matroska file has its index after the last packet
_HIGHEST_FPS = 480
_SLACK_S = 1
_COARSE_SCALE, _MOST_FRAMES_EARLY = 2, 2
# Decoding shares the cores with the networks, and needs all of them only at twice this size.
_PIXELS_FOR_HALF_THE_CORES = 1920 * 1088
_MOST_THREADS = 8


class VideoSource:
    def __init__(self, file: BinaryIO, name: str, limits: MediaLimits, ticks: Ticks, max_side_px: int) -> None:
        self._file, self._name, self._limits, self._ticks = file, name, limits, ticks
        self._container = open_container(file, name)
        self._format = self._container.format.name.split(",")[0]
        self._stream = stream = picture_stream(self._container, name)
        codec = stream.codec_context
        limits.check_size(name, codec.width, codec.height)
        # For a size that changes midway. The decoder counts its padding too.
        codec.options["max_pixels"] = str(min(2 * limits.max_pixels, 2**31 - 1))
        codec.thread_type, codec.thread_count = "AUTO", _thread_count(codec.width * codec.height)
        self._unit_s = float(stream.time_base or 0)
        rates = stream.average_rate, stream.guessed_rate  # either may be the clock's rate instead
        self._fps = float(next((rate for rate in rates if rate and rate <= _HIGHEST_FPS), 25))
        self._has_display_times = not (self._format in _FORMATS_WITH_DECODING_TIMES_ONLY and codec.has_b_frames)
        self._may_skip = False
        # Shrinking a frame this much hides the small errors that two shortcuts bring.
        self._is_coarse = max(codec.width, codec.height) >= _COARSE_SCALE * max_side_px
        if self._is_coarse:
            codec.options["skip_loop_filter"] = "bidir"  # no smoothing of B-frames, whose errors do not build up
        self._last_packet_s, self._last_position = -math.inf, 0
        self.duration_s, self.partial = 0.0, False

        self._frames = self._decode()
        if (first := next(self._frames, None)) is None:
            raise UnreadableMedia(f"{name} is cut short or damaged: not one frame can be decoded.")
        self._first, self._origin_s = first, self._clock_s(first) or 0.0
        # The two fields of an interlaced frame may be two packets, of which neither can be skipped.
        self._may_skip = self._has_display_times and first.pts is not None and not first.interlaced_frame
        self._display = Display(first, stream.sample_aspect_ratio)
        limits.check_size(name, self._display.width, self._display.height)
        size, stored_size = (self._display.width, self._display.height), self._display.stored_size
        self.info = VideoInfo(self._claimed_duration_s(), *size, self._fps, stored_size=stored_size)

    def pictures(self) -> Iterator[tuple[float, Render]]:
        with closing(self):
            self._seek()
            time_s, damaged_s = 0.0, -math.inf
            for frame in chain([self._first], self._frames):
                self._limits.check_size(self._name, frame.width, frame.height)
                clock_s = self._clock_s(frame)
                time_s = self.duration_s if clock_s is None else max(time_s, clock_s - self._origin_s)
                length_s = frame.duration * self._unit_s
                self.duration_s = time_s + (length_s if 0 < length_s < _LONGEST_LAST_FRAME_S else 1 / self._fps)
                damaged_s = time_s if frame.is_corrupt else damaged_s
                yield time_s, partial(self._display.render, frame)
            ends_damaged = time_s - damaged_s < _SLACK_S / 4
            self.partial |= ends_damaged or self._stopped_early()
            self.partial = self.partial or is_cut_short(
                self._container, self._file, self._origin_s + time_s, self._last_position
            )

    def close(self) -> None:
        self._frames.close()
        self._container.close()

    def _seek(self) -> None:
        target_s = self._ticks.start_s - _SLACK_S  # an index may list decoding times, which run early
        if target_s > _SLACK_S and self._may_skip and self._format in _INDEXED_FORMATS:
            with suppress(av.FFmpegError, OverflowError):
                self._container.seek(int((self._origin_s + target_s) / self._unit_s), stream=self._stream)
                self._frames = self._decode()

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        packets = self._with_early_key_frames(self._packets()) if self._is_coarse else self._packets()
        return decode_wanted(self._stream, packets, self._is_wanted)

    def _with_early_key_frames(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """A tick just before a key frame needs the whole group of pictures, so it takes the key frame."""
        follows_key = True
        for packet in packets:
            if packet.is_keyframe and not follows_key and self._may_skip and packet.pts is not None:
                time_s = packet.pts * self._unit_s - self._origin_s
                early_s = time_s - self._ticks.time_s(self._ticks.count_before(time_s) - 1)
                if 0 < early_s < min(_MOST_FRAMES_EARLY / self._fps, 0.15 / self._ticks.fps):
                    packet.pts -= math.ceil(early_s / self._unit_s)
            follows_key = packet.is_keyframe
            yield packet

    def _clock_s(self, frame: av.VideoFrame) -> float | None:
        timestamp = frame.pts if self._has_display_times else frame.dts
        return None if timestamp is None else timestamp * self._unit_s

    def _is_wanted(self, pts: int, next_pts: int) -> bool:
        if not self._may_skip:
            return True
        before, after = (self._ticks.count_before(t * self._unit_s - self._origin_s) for t in (pts, next_pts))
        return after > before

    def _packets(self) -> Iterator[av.Packet]:
        """The stream's packets on one unbroken clock."""
        may_jump = self._format in _BROADCAST_FORMATS
        offset, expected_dts = 0, None
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                self.partial = packet.is_corrupt  # which lasts only if it is the last packet
                self._last_position = max(self._last_position, (packet.pos or 0) + packet.size)
                if packet.stream_index != self._stream.index:
                    continue
                if may_jump and packet.dts is not None:
                    jump = 0 if expected_dts is None else packet.dts + offset - expected_dts
                    offset -= 0 if -_SLACK_S / 2 < jump * self._unit_s < _SPLICE_S else jump
                    expected_dts = packet.dts + offset + (packet.duration or 0)
                if packet.pts is not None:
                    packet.pts += offset
                    if not packet.is_discard:
                        self._last_packet_s = max(self._last_packet_s, packet.pts * self._unit_s)
                yield packet
        except av.FFmpegError:
            self.partial = True

    def _stopped_early(self) -> bool:
        """Whether the end is unreadable, as in a download that reserved its space and broke off."""
        undecoded_s = self._last_packet_s - self._origin_s - self.duration_s
        missing_s = (self.info.duration_s or 0) - self.duration_s
        # An MP4 yields every packet that its index lists, and may keep that index at its end.
        size = self._container.size or 0
        has_unread_end = self._format != "mov" and self._last_position < 0.95 * size
        lacks_index = self._format in ("avi", "matroska") and size - self._last_position < _LEAST_INDEX_BYTES
        missing_more_than_s = 2 / self._fps if lacks_index else _SLACK_S / 2 if has_unread_end else math.inf
        return undecoded_s > _SLACK_S / 2 or missing_s > missing_more_than_s

    def _claimed_duration_s(self) -> float | None:
        """The header's duration, or a measured one where the header's is over the limit or absurd."""
        claimed_s = (self._stream.duration or 0) * self._unit_s or (self._container.duration or 0) / av.time_base
        if claimed_s <= min(self._limits.max_duration_s, (self._container.size or 0) / _LEAST_BYTES_PER_S):
            return round(claimed_s, 3) if claimed_s > 0 else None
        measured_s = 0.0
        with open_container(self._file, self._name) as container, suppress(av.FFmpegError):
            for packet in container.demux(container.streams[self._stream.index]):
                measured_s = max(measured_s, (packet.pts or packet.dts or 0) * self._unit_s - self._origin_s)
                self._limits.check_duration(self._name, measured_s)
        return measured_s + 1 / self._fps


def _thread_count(pixels: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(math.ceil(cores / 2 * pixels / _PIXELS_FOR_HALF_THE_CORES), cores, _MOST_THREADS))
