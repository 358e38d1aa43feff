"""Listing and removing what a gateway keeps."""

import sys
from pathlib import Path
from typing import Annotated

from rich.console import Group, RenderableType
from typer import Exit, Option, Typer

from vidsg.async_client import AsyncClient
from vidsg.cli.display import clock, confirm, local_time, plain, print_note, table
from vidsg.cli.session import Report, run_async, session
from vidsg.cli.views import model_view
from vidsg_core.schemas.api.jobs import Job, JobKind, JobState
from vidsg_core.schemas.api.videos import Video

YesFlag = Annotated[bool, Option("--yes", "-y", help="Do not ask first. Only a terminal is ever asked.")]

models = Typer(name="models", help="List, read, export, import and delete models.")
datasets = Typer(name="datasets", help="List and delete data sets.")
videos = Typer(name="videos", help="List and delete stored videos.")
jobs = Typer(name="jobs", help="List, follow, cancel and retry jobs.")


@models.command("list")
@run_async
async def list_models() -> None:
    """List the models."""
    async with session() as (client, report):
        found = [model async for model in client.models()]
        rows = [(m.name, m.task, m.card and m.card.videos, local_time(m.created_at)) for m in found]
        report.add_all(found, table(["name", "task", ">videos", "trained"], rows))


@models.command("show")
@run_async
async def show_model(name: str) -> None:
    """Show a model's card: its data, settings and figures."""
    async with session() as (client, report):
        model = await client.model(name)
        report.add(model, model_view(model))


@models.command("export")
@run_async
async def export_model(
    name: str, output: Annotated[Path | None, Option("--output", "-o", show_default="NAME.vidsg")] = None
) -> None:
    """Write a model as one file."""
    async with session() as (client, _):
        await client.export_model(name, path := output or Path(f"{name}.vidsg"))
    print_note(f"Wrote {path}")


@models.command("import")
@run_async
async def import_model(
    file: str,
    name: Annotated[str | None, Option(help="Another name for it.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take the place of a model of that name.")] = False,
) -> None:
    """Read a model that `export` wrote."""
    async with session() as (client, report):
        model = await client.import_model(file, name=name, replace=replace)
        report.add(model, model_view(model))


@models.command("delete")
@run_async
async def delete_model(name: str, yes: YesFlag = False) -> None:
    """Delete a model and its stored predictions."""
    async with session() as (client, report):
        if _must_ask(yes) and (await client.model(name)).card:
            _ask(report, f"Delete the model {name} and its stored predictions?")
        await client.delete_model(name)
    print_note(f"Deleted the model {name}.")


@datasets.command("list")
@run_async
async def list_datasets() -> None:
    """List the data sets."""
    async with session() as (client, report):
        found = [dataset async for dataset in client.datasets()]
        report.add_all(found, table(["name", ">videos"], [(d.name, d.video_count) for d in found]))


@datasets.command("delete")
@run_async
async def delete_dataset(name: str, yes: YesFlag = False) -> None:
    """Delete a data set, with its stored videos, labels and corrections."""
    async with session() as (client, report):
        if _must_ask(yes) and (found := [video async for video in client.videos(name)]):
            _ask(report, f"Delete the data set {name}: {_contents(found)}?")
        await client.delete_dataset(name)
    print_note(f"Deleted the data set {name}.")


@videos.command("list")
@run_async
async def list_videos(
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this one's.")] = None,
) -> None:
    """List the stored videos."""
    async with session() as (client, report):
        found = [video async for video in client.videos(dataset)]
        rows = [(v.id, v.dataset, v.path, clock(v.duration_s), len(v.captions), ", ".join(v.models)) for v in found]
        report.add_all(found, table(["id", "data set", "path", ">length", ">captions", "predicted by"], rows))


@videos.command("delete")
@run_async
async def delete_videos(ids: list[str], yes: YesFlag = False) -> None:
    """Delete stored videos, with their features, labels and corrections."""
    async with session() as (client, report):
        if _must_ask(yes):
            _ask(report, f"Delete {_contents([await client.video(video_id) for video_id in ids])}?")
        for video_id in ids:
            await client.delete_video(video_id)
            print_note(f"Deleted the video {video_id}.")


@jobs.command("list")
@run_async
async def list_jobs(
    state: JobState | None = None, kind: JobKind | None = None, limit: Annotated[int, Option(ge=1)] = 30
) -> None:
    """List the newest jobs."""
    async with session() as (client, report):
        found = []
        async for job in client.jobs(state=state, kind=kind):
            found.append(job)
            if len(found) == limit:
                break
        report.add_all(found, _jobs_view(found))


@jobs.command("show")
@run_async
async def show_job(id: str) -> None:
    """Show a job, then each of its videos that failed."""
    async with session() as (client, report):
        await _report_job(client, report, await client.job(id))


@jobs.command("wait")
@run_async
async def wait_for_job(id: str) -> None:
    """Follow a job to its end. Ctrl-C leaves it running."""
    async with session() as (client, report):
        await _report_job(client, report, await client.wait(await client.job(id), cancel_if_interrupted=False))


@jobs.command("cancel")
@run_async
async def cancel_job(id: str) -> None:
    """Stop a job."""
    async with session() as (client, report):
        await _report_job(client, report, await client.cancel(id))


@jobs.command("retry")
@run_async
async def retry_job(id: str) -> None:
    """Run what is left of a failed or cancelled job. A training goes on from its checkpoint."""
    async with session() as (client, report):
        await _report_job(client, report, await client.wait(await client.retry(id)))


def _must_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty() and sys.stderr.isatty()


def _ask(report: Report, question: str) -> None:
    with report.bars.hidden(True):
        if not confirm(f"{question} This cannot be undone."):
            print_note("Nothing was deleted.")
            raise Exit(1)


def _contents(found: list[Video]) -> str:
    counts = {"video": len(found), "caption": sum(len(video.captions) for video in found)}
    listed = ", ".join(f"{count} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())
    return f"{listed}, and their labels and corrections"


async def _report_job(client: AsyncClient, report: Report, job: Job) -> None:
    failed = [item async for item in client.job_items(job.id, state="failed")] if job.items_url else []
    counts = [table(["", ">"], job.counts.items())] if job.counts else []
    report.add_all([job, *failed], Group(_jobs_view([job, *failed]), *counts, *map(plain, job.notes)))


def _jobs_view(found: list[Job]) -> RenderableType:
    def status(job: Job) -> str:
        if job.state == "running":
            return f"{job.progress.stage} {job.progress.done}/{job.progress.total or '?'}"
        return f"failed: {job.error.detail}" if job.error and job.state == "failed" else job.state

    rows = [(j.id, j.kind, j.video.path if j.video else j.name, local_time(j.created_at), status(j)) for j in found]
    return table(["id", "kind", "of", "started", "state"], rows)
