"""What every importer needs: finding files, and writing lines."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidsg_core.errors import InvalidInput, UnreadableMedia
from vidsg_core.files.kinds import is_media_file
from vidsg_core.files.text import decode_text
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_media.decode import probe
from vidsg_media.source import VideoInfo


class Conversion:
    """Collects the lines of each output file. Nothing is written until all of them are known."""

    def __init__(self, annotations: Path, videos: Path, output: Path) -> None:
        self.annotations, self._output = annotations, output
        self.videos = {path.stem: path for path in sorted(videos.resolve().rglob("*")) if is_media_file(path.name)}
        self.lines: dict[str, list[str]] = defaultdict(list)
        self.skipped: Counter[str] = Counter()
        self._triplets: set[tuple[str, str, str]] = set()

    def find(self, *patterns: str) -> list[Path]:
        """Annotation files at any depth."""
        if paths := [path for pattern in patterns for path in sorted(self.annotations.rglob(pattern))]:
            return paths
        raise InvalidInput(f"{self.annotations} has no {' or '.join(patterns)}.")

    def has_video(self, video_id: str) -> bool:
        """Counts those that are missing."""
        self.skipped["videos not found"] += video_id not in self.videos
        return video_id in self.videos

    def probe(self, video_id: str) -> VideoInfo | None:
        if not self.has_video(video_id):
            return None
        try:
            with self.videos[video_id].open("rb") as file:
                return probe(file, video_id)
        except UnreadableMedia:
            self.skipped["videos that cannot be read"] += 1
            return None

    def add(self, file_name: str, video_id: str, **fields: Any) -> None:
        path = Path(os.path.relpath(self.videos[video_id], self._output.resolve())).as_posix()
        self.lines[f"{file_name}.jsonl"].append(json.dumps({"video": path, **fields}, ensure_ascii=False))

    def add_frame(
        self,
        split: str,
        video_id: str,
        time_s: float,
        objects: dict[int, tuple[str, Sequence[float]]],
        relations: list[tuple[int, str, int]],
        size: Sequence[float],
    ) -> None:
        """`objects` maps ids to a label and x1, y1, x2, y2 in the pixels of a frame of `size`."""
        self._triplets |= {(_spaced(objects[s][0]), _spaced(p), _spaced(objects[o][0])) for s, p, o in relations}
        self.add(
            f"{split}_graphs",
            video_id,
            time_s=round(time_s, 3),
            width=int(size[0]),
            height=int(size[1]),
            objects=[
                {"id": object_id, "label": _spaced(label), "box": _fractions(box, size)}
                for object_id, (label, box) in objects.items()
            ],
            relations=[{"subject": s, "predicate": _spaced(p), "object": o} for s, p, o in dict.fromkeys(relations)],
        )

    def add_vocabulary(self) -> None:
        """Of the frames added so far."""
        if self._triplets:
            subjects, predicates, targets = (sorted(set(part)) for part in zip(*self._triplets, strict=True))
            vocabulary = Vocabulary(objects=sorted({*subjects, *targets}), predicates=predicates, subjects=subjects)
            self.lines["vocabulary.json"].append(vocabulary.model_dump_json())


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), str(path))


def _spaced(label: str) -> str:
    return label.replace("_", " ")


def _fractions(box: Sequence[float], size: Sequence[float]) -> list[float]:
    return [
        round(min(max(float(value) / float(side), 0), 1), 5) for value, side in zip(box, [*size, *size], strict=True)
    ]
