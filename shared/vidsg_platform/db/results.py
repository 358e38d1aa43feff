"""A stored prediction or set of labels, as the JSON or the export that a user gets."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from pydantic_core import to_json

from vidsg_core.event_filter import EventFilter
from vidsg_core.exports.result import Result
from vidsg_core.progress import Progress, ignore_progress
from vidsg_core.schemas.graphs import Event, FrameGraph, VideoSummary
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_platform.db.database import Database
from vidsg_platform.db.graphs import PAGE_ROWS, WHOLE_VIDEO, TimeRange, read_events, read_frame_json, read_frames
from vidsg_platform.db.labels import CorrectedLabels, read_corrections
from vidsg_platform.db.tables import GraphRow, VideoRow
from vidsg_platform.db.videos import captions_of, file_name, original_key
from vidsg_platform.storage import Storage


def summarise_video(video: VideoRow, decoded: dict) -> VideoSummary:
    return VideoSummary(
        id=video.id, name=file_name(video.path), path=video.path, metadata=video.user_metadata, **decoded
    )


class StoredResult:
    def __init__(
        self,
        database: Database,
        video: VideoRow,
        graph: GraphRow,
        times: TimeRange = WHOLE_VIDEO,
        only: EventFilter | None = None,
    ) -> None:
        self._only = None if only is None or only.keeps_all else only
        self._database, self._video, self._graph, self._times = database, video, graph, times
        self.summary = summarise_video(video, graph.summary)
        self._labels = None
        if graph.kind == "labels":
            with database.session() as session:
                self._labels = CorrectedLabels(database, graph, read_corrections(session, [video.id])[video.id])

    def frames(self) -> Iterator[FrameGraph]:
        if self._labels:
            return self._labels.frames(self._times)
        frames = read_frames(self._database, self._graph.id, self._times)
        return self._only.frames(frames, self.events()) if self._only else frames

    def events(self) -> Iterator[Event]:
        events = read_events(self._database, self._graph.id, self._times)
        return filter(self._only.passes, events) if self._only else events

    def stream_json(self, *, with_frames: bool = True) -> Iterator[bytes]:
        """One line: a SceneGraph, or VideoLabels."""
        yield b'{"video":' + to_json(self.summary)
        if not self._labels:
            yield b',"model":' + to_json(self._graph.model)
        yield from _json_array("frames", self._frame_pages() if with_frames else [])
        if self._labels:
            yield from _json_array("sentences", _json_pages(self._labels.sentences))
            yield from _json_array("notes", _json_pages(self._labels.notes(captions_of(self._video))))
        else:
            yield from _json_array("events", _json_pages(self.events()))
        yield b"}\n"

    def _frame_pages(self) -> Iterator[bytes]:
        if self._only or self._labels:
            return _json_pages(self.frames())
        return (",".join(page).encode() for page in read_frame_json(self._database, self._graph.id, self._times))

    def for_export(self, storage: Storage, progress: Progress = ignore_progress) -> Result:
        def frames() -> Iterator[FrameGraph]:
            for frame in self.frames():
                progress("drawing", int(frame.time_s), math.ceil(self.summary.duration_s))
                yield frame

        return Result(
            self.summary,
            frames=frames,
            open_video=lambda: storage.open(original_key(self._video.sha256)),
            events=None if self._labels else self.events,
            fps=self._graph.fps or DEFAULT_FPS,
        )


def _json_pages(values: Iterable[object]) -> Iterator[bytes]:
    remaining = iter(values)
    while page := list(islice(remaining, PAGE_ROWS)):
        yield to_json(page)[1:-1]


def _json_array(name: str, pages: Iterable[bytes]) -> Iterator[bytes]:
    yield f',"{name}":['.encode()
    for index, page in enumerate(pages):
        yield b"," + page if index else page
    yield b"]"
