"""Progress bars, messages and tables. Users' text is never read as markup or as a terminal's codes."""

import logging
import re
import signal
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Self, TypeVar

from rich.box import SIMPLE_HEAD
from rich.console import Console, Group, RenderableType
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from vidsg_core.schemas.api.jobs import Job

Item = TypeVar("Item")

stdout = Console(highlight=False)
stderr = Console(stderr=True, highlight=False)


def plain(value: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", "" if value is None else str(value)), style=style)


def print_error(message: str) -> None:
    stderr.print(Text.assemble(("vidsg: ", "bold red"), plain(message)), soft_wrap=True)


def print_note(message: str) -> None:
    stderr.print(plain(message), soft_wrap=True)


def confirm(question: str) -> bool:
    stderr.print(plain(f"{question} [y/N] "), end="", soft_wrap=True)
    # The event loop's own handler of Ctrl-C would only take effect once a line had been typed.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, handler)


class NoteHandler(logging.Handler):
    """Prints what the client logs, such as the names of files that it did not use. Each note is printed once."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._printed:
            self._printed.add(note)
            print_note(note)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "None.") -> Table | Text:
    """A header that starts with ">" is aligned right."""
    columns = [
        Column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
        for header in headers
    ]
    view = Table(*columns, box=SIMPLE_HEAD, show_edge=False, header_style="dim", show_header=any(headers))
    for row in rows:
        view.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return view if view.rows else plain(f" {empty}", "dim")


def titled(title: str, note: str, *parts: RenderableType) -> Group:
    return Group(Text.assemble(plain(title, "bold"), "  ", plain(note, "dim")), *parts, "")


def clock(time_s: float | None) -> str:
    if time_s is None:
        return "-"
    minutes, tenths = divmod(round(10 * time_s), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""


class ProgressBars:
    """Bars on a terminal. In a log, a line for each stage of a job over many videos."""

    def __init__(self) -> None:
        self._bars = Progress(
            SpinnerColumn(finished_text=" "),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeRemainingColumn(),
            console=stderr,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=not stderr.is_terminal,
        )
        self._tasks: dict[str, tuple[str, TaskID]] = {}
        self._epochs_shown = 0

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bars.live.stop()

    @contextmanager
    def hidden(self, when: bool) -> Iterator[None]:
        if not (when and self._bars.live.is_started):
            yield
            return
        self._bars.stop()
        yield
        self._bars.start()

    def update(self, key: str, stage: str, done: int, total: int, *, log: bool = False) -> None:
        if key not in self._tasks or self._tasks[key][0] != stage:
            if log and self._bars.disable:
                print_note(stage)
            self.remove(key)
            self._tasks[key] = stage, self._bars.add_task(plain(stage).plain, total=None, count="")
        count = f"{done}/{total}" if total else str(done or "")
        self._bars.update(self._tasks[key][1], completed=done, total=total or None, count=count)

    async def count(self, items: AsyncIterator[Item], name: str, total: int) -> AsyncIterator[Item]:
        done = 0
        if total > 1:
            self.update(name, name, done, total)
        async for item in items:
            done += 1
            if total > 1:
                self.update(name, name, done, total)
            yield item
        self.remove(name)

    def remove(self, key: str) -> None:
        if key in self._tasks:
            self._bars.remove_task(self._tasks.pop(key)[1])

    def show(self, job: Job) -> None:
        for figures in job.epochs[self._epochs_shown :]:
            validation = "" if figures.validation_loss is None else f", validation {figures.validation_loss:.4f}"
            print_note(f"Epoch {figures.epoch}: loss {figures.training_loss:.4f}{validation}")
            self._epochs_shown += 1
        # Of many jobs that wait their turn, one bar says so.
        if job.ended or (job.state == "queued" and self._tasks and job.id not in self._tasks):
            self.remove(job.id)
            return
        subject = job.video.name if job.video else job.name or job.kind
        stage, done, total = job.progress.stage, job.progress.done, job.progress.total
        is_long = job.items_url is not None and job.state == "running"
        self.update(job.id, f"{subject}: {stage}", done, total, log=is_long)
