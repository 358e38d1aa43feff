"""Which result belongs to which video of the truth."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PureWindowsPath
from statistics import fmean
from typing import Generic, TypeVar

from pydantic import BaseModel, FiniteFloat, model_validator

from vidsg_core.errors import InvalidInput

Score = TypeVar("Score")


class ResultVideo(BaseModel):
    name: str
    path: str = ""
    duration_s: FiniteFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, video: object) -> object:
        """A truth file, which may be given as the predictions too, has only the path."""
        return {"name": PureWindowsPath(video).name, "path": video} if isinstance(video, str) else video


class Matches(Generic[Score]):
    """Videos match by file name. Among namesakes, the paths that share most folders at their ends match."""

    def __init__(self, true_paths: Iterable[str]) -> None:
        self._namesakes: dict[str, set[str]] = defaultdict(set)
        for path in true_paths:
            self._namesakes[PureWindowsPath(path).name].add(path)
        self._offers: dict[tuple[str, str], list[tuple[int, Score]]] = defaultdict(list)

    def __len__(self) -> int:
        return len(self._offers)

    def true_path(self, video: ResultVideo) -> str | None:
        ranked = sorted((_shared_parts(path, video), path) for path in self._namesakes.get(video.name, ()))
        if len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]:
            raise InvalidInput(
                f"The result for {video.path or video.name} could be for {ranked[-2][1]} or {ranked[-1][1]}: "
                "predict with paths that tell them apart."
            )
        return ranked[-1][1] if ranked else None

    def offer(self, true_path: str, video: ResultVideo, score: Score, query: str = "") -> None:
        self._offers[true_path, query].append((_shared_parts(true_path, video), score))

    def best(self, true_path: str, query: str = "") -> Score | None:
        if not self._offers:
            raise InvalidInput("No result is for a video or sentence of the truth: videos are matched by file name.")
        offers = self._offers.get((true_path, query), [])
        closest = [score for parts, score in offers if parts == max(parts for parts, _ in offers)]
        if any(score != closest[0] for score in closest):
            raise InvalidInput(f"There are two different results for {true_path} {query}".strip() + ".")
        return closest[0] if closest else None


def percent(values: Iterable[float]) -> float:
    return round(100 * fmean(values), 2)


def _shared_parts(true_path: str, video: ResultVideo) -> int:
    # A Windows path splits at either kind of slash.
    parts = zip(*(PureWindowsPath(path).parts[::-1] for path in (true_path, video.path)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], parts)))
