"""What every command that talks to a gateway shares: the client, progress bars and the stream of results."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, BinaryIO, ParamSpec

import typer
from pydantic import BaseModel
from rich.console import RenderableType

from vidsg.async_client import AsyncClient
from vidsg.cli.display import ProgressBars, print_error, stdout
from vidsg.outputs import open_output
from vidsg_core.schemas.api.jobs import FailedVideo

Arguments = ParamSpec("Arguments")


def run_async(command: Callable[Arguments, Coroutine[Any, Any, None]]) -> Callable[Arguments, None]:
    """Ctrl-C and SIGTERM cancel the command, which cancels its jobs."""

    @wraps(command)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        # A shell starts background commands with SIGINT ignored, and SIGTERM would then be ignored too.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        try:
            asyncio.run(command(*args, **kwargs))
        except KeyboardInterrupt:
            print_error("Interrupted.")
            raise

    return run


class Report:
    """A line of JSON for each result, or something to read."""

    def __init__(self, output: BinaryIO | None = None, *, readable: bool | None = None) -> None:
        self.output = output or sys.stdout.buffer
        self.readable = self.output.isatty() if readable is None else readable
        self.bars = ProgressBars()
        self.failures = 0

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        with self.bars.hidden(self.output.isatty()):
            yield self.output
            self.output.flush()

    def show(self, view: RenderableType) -> None:
        with self.writing():
            stdout.print(view)

    def line(self, record: BaseModel) -> None:
        with self.writing() as output:
            output.write(record.model_dump_json().encode() + b"\n")

    def add(self, record: BaseModel, view: RenderableType) -> None:
        if self.readable:
            self.show(view)
        else:
            self.line(record)

    def add_all(self, records: list[Any], view: RenderableType) -> None:
        if self.readable:
            self.show(view)
        else:
            for record in records:
                self.line(record)

    def fail(self, failure: FailedVideo) -> None:
        self.failures += 1
        print_error(failure.error.detail)
        if not self.readable:
            self.line(failure)


@asynccontextmanager
async def session(
    output: Path | None = None, *, readable: bool | None = None
) -> AsyncIterator[tuple[AsyncClient, Report]]:
    async with AsyncClient(on_progress=lambda job: report.bars.show(job)) as client:
        with ExitStack() as stack:
            report: Report = Report(stack.enter_context(open_output(output)) if output else None, readable=readable)
            stack.enter_context(report.bars)
            yield client, report
    if report.failures:
        raise typer.Exit(1)
