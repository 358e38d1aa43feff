"""Where the graphs of `predict` and `label` go: a table, JSON Lines, or a file for each video."""

import logging
import os
import sys
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path, PurePath
from typing import Any, TypeVar

from pydantic import BaseModel
from rich.console import RenderableType
from typer import BadParameter

from vidsg.async_client import AsyncClient
from vidsg.cli.display import plain
from vidsg.cli.flags import ResultFormat, protect_inputs
from vidsg.cli.session import Report
from vidsg.inputs import ListedVideo
from vidsg.locations import FilePath
from vidsg.outputs import Format
from vidsg_core.exports.formats import FORMATS
from vidsg_core.schemas.api.jobs import FailedVideo, Job, JobVideo
from vidsg_core.urls import is_url

Result = TypeVar("Result", bound=BaseModel)

# These two endings are the usual output's too.
_FORMAT_OF_ENDING = {f".{f.extension}": name for name, f in FORMATS.items() if f.extension not in ("json", "jsonl")}
_NOT_KEPT = "The stored prediction has other settings, so search still uses that one. --replace stores this instead."
_BINARY_FORMATS = ("parquet", "png", "mp4")


class Written(BaseModel):
    video: JobVideo | None
    output: str


class Delivery:
    def __init__(self, format: ResultFormat | None, output: str | None, *, one_video: bool) -> None:
        if is_url(output):
            raise BadParameter("results are written to this machine, not to a URL.", param_hint="--output")
        path = Path(output) if output and output != "-" else None
        names_folder = path is not None and (path.is_dir() or str(output).endswith(("/", os.sep)))
        implied = _FORMAT_OF_ENDING.get(path.suffix.lower()) if path and not names_folder else None
        if format == "table" and path:
            raise BadParameter("a table is only printed; --format csv writes one.", param_hint="--output")
        self._format = format or implied
        self._taken: set[str] = set()
        self._file = self._folder = None
        if not self.export_format or (one_video and not names_folder):
            self._file = path
        elif implied:
            raise BadParameter(f"each video needs a file of its own, so name a folder, not {output}.", param_hint="-o")
        else:
            self._folder = path or Path()
        if not path and self._format in _BINARY_FORMATS and sys.stdout.isatty():
            self._folder = Path()

    @property
    def export_format(self) -> Format | None:
        return None if self._format in (None, "table", "json") else self._format

    @property
    def report_options(self) -> dict[str, Any]:
        if self.export_format:
            return {}
        return {"output": self._file, "readable": None if self._format is None else self._format == "table"}

    def protect(self, given: Iterable[FilePath | None], videos: Iterable[object]) -> None:
        """No input is written over, whether it was given or a manifest names it."""
        inputs = [*filter(None, given), *(video.file for video in videos if isinstance(video, ListedVideo))]
        protect_inputs(self._file, inputs)
        self._taken = {os.path.realpath(path).lower() for path in inputs}

    async def send(
        self,
        client: AsyncClient,
        report: Report,
        outcome: Job | FailedVideo,
        kind: type[Result],
        view: Callable[[Result], RenderableType],
        *,
        view_needs_frames: bool = False,
    ) -> None:
        if isinstance(outcome, FailedVideo):
            report.fail(outcome)
            return
        if outcome.counts.get("experiments"):
            logging.getLogger("vidsg").warning(_NOT_KEPT)
        if self.export_format and (path := self._path_for(outcome)):
            await client.save_result(outcome, path, format=self.export_format)
            report.add(Written(video=outcome.video, output=str(path)), plain(f"Wrote {path}"))
        elif report.readable and not self.export_format:
            report.show(view(await client.result(outcome, kind, frames=view_needs_frames)))
        else:
            with report.writing() as output:  # copied unparsed, so its size does not matter
                await client.save_result(outcome, output, format=self.export_format)

    def _path_for(self, job: Job) -> Path | None:
        if self._folder is None:
            return self._file
        stem = PurePath(job.video.name if job.video else job.id).stem[:100]
        ending = FORMATS[str(self._format)].extension
        paths = (self._folder / f"{stem}{f'-{n}' if n > 1 else ''}.graph.{ending}" for n in count(1))
        path = next(path for path in paths if os.path.realpath(path).lower() not in self._taken)
        self._taken.add(os.path.realpath(path).lower())
        return path
