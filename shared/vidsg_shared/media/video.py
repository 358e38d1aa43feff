"""Video files, through FFmpeg."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import av

from vidsg_shared.errors import UnreadableMedia
from vidsg_shared.media.container import open_container, picture_stream
from vidsg_shared.media.display import Display
from vidsg_shared.media.limits import MediaLimits
from vidsg_shared.media.source import Render, Ticks, VideoInfo


class VideoSource:
    def __init__(self, file: BinaryIO, name: str, limits: MediaLimits) -> None:
        self._file, self._name = file, name
        with open_container(file, name) as container:
            stream = picture_stream(container, name)
            try:
                first = next(container.decode(stream))
            except (av.FFmpegError, StopIteration) as error:
                raise UnreadableMedia(f"{name} has no frame that can be decoded.") from error
            self._display = Display(first, stream.sample_aspect_ratio)
            duration_s = container.duration / av.time_base if container.duration else None
            self.info = VideoInfo(duration_s, self._display.width, self._display.height, False)
        self.duration_s, self.partial = 0.0, False

    def pictures(self, ticks: Ticks) -> Iterator[tuple[float, Render]]:
        with open_container(self._file, self._name) as container:
            stream = picture_stream(container, self._name)
            stream.codec_context.thread_count = 1
            step_s = 1 / float(stream.guessed_rate or 25)
            origin_s = None
            try:
                for index, frame in enumerate(container.decode(stream)):
                    time_s = (
                        index * step_s if container.format.name == "avi" or frame.pts is None else frame.time
                    )
                    origin_s = time_s if origin_s is None else origin_s
                    self.duration_s = time_s - origin_s + step_s
                    yield time_s - origin_s, partial(self._display.render, frame)
            except av.FFmpegError:
                self.partial = True
