"""Running vidsg's services on this machine. These commands use its settings, never VIDSG_URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel
from typer import Exit, Option, Typer

from vidsg.cli.display import ProgressBars, local_time, plain, print_note, table
from vidsg.cli.session import Report, run_async, session
from vidsg.embedded import require_services

if TYPE_CHECKING:
    from vidsg_platform.db.database import Database

keys = Typer(name="keys", help="Make, list and revoke API keys. Run it where the gateway runs.")


class Diagnosis(BaseModel):
    ready: bool
    server: str
    services: dict[str, str]
    runtime: dict[str, str]
    models: list[str]


def serve(
    host: Annotated[str, Option(help="Anywhere but loopback, requests need an API key.")] = "127.0.0.1",
    port: Annotated[int, Option(ge=0, le=65535)] = 8000,
) -> None:
    """Serve the HTTP API and the web page, with workers unless a broker is set."""
    require_services()
    from vidsg_gateway.serve import serve

    serve(host, port)


def worker(service: Literal["segmenter", "aligner", "grounder", "trainer"]) -> None:
    """Run one service of a cluster."""
    require_services()
    from vidsg_platform.jobs.worker import run_worker

    run_worker(service)


@contextmanager
def _open_database() -> Iterator["Database"]:
    require_services()
    from vidsg_core.settings import Settings
    from vidsg_platform.jobs.backend import Backend

    with Backend(Settings(), own_jobs_only=True) as backend:
        yield backend.database


def migrate() -> None:
    """Bring the database up to date."""
    with _open_database():
        print_note("The database is up to date.")


@keys.command("create")
def create_key(
    project: Annotated[str, Option(help="A key sees only its project's videos, jobs and models.")] = "default",
    name: Annotated[str, Option(help="Who or what will use it.")] = "",
) -> None:
    """Print a new key. Once a key exists, every request to `vidsg serve` needs one."""
    with _open_database() as database:
        from vidsg_platform.db.keys import create_key

        key, secret = create_key(database, project, name)
    print_note(f"Made the key {key.id} for the project {key.project}. It is not shown again.")
    print(secret)


@keys.command("list")
def list_keys() -> None:
    """List the keys, without their secrets."""
    with _open_database() as database:
        from vidsg_platform.db.keys import list_keys

        found = list_keys(database)
    rows = [(k.id, k.project, k.name, local_time(k.created_at), "revoked" if k.revoked else "valid") for k in found]
    Report().add_all(found, table(["id", "project", "name", "made", "state"], rows))


@keys.command("revoke")
def revoke_key(id: str) -> None:
    """Refuse a key from now on."""
    with _open_database() as database:
        from vidsg_platform.db.keys import revoke_key

        revoke_key(database, id)
    print_note(f"Revoked the key {id}.")


@run_async
async def doctor() -> None:
    """Say what device, precision, networks, services and models are found."""
    async with session() as (client, report):
        readiness = await client.readiness()
        runtime = {}
        if client.url is None:
            from vidsg_core.settings import Settings
            from vidsg_vision.backbones.status import describe_runtime

            runtime = {"home": str(Settings().home)} | describe_runtime()
        found = Diagnosis(
            ready=readiness.ready,
            server=client.url or "embedded",
            services=readiness.checks,
            runtime=runtime,
            models=[model.name async for model in client.models()] if readiness.ready else [],
        )
        checks = {name: plain(state, "green" if state == "ok" else "red") for name, state in found.services.items()}
        facts = {"server": found.server, **checks, **runtime, "models": ", ".join(found.models)}
        report.add(found, table(["", ""], [(plain(name, "dim"), fact) for name, fact in facts.items()]))
    if not readiness.ready:
        raise Exit(1)


def download(
    describer: Annotated[bool, Option("--describer", help="Also the model that `train --describe` uses.")] = False,
) -> None:
    """Fetch and prepare the networks, to work offline."""
    require_services()
    from vidsg_vision.backbones.checkpoints import Checkpoint
    from vidsg_vision.backbones.settings import network_settings
    from vidsg_vision.backbones.status import prepare_networks
    from vidsg_vision.backbones.words import WORD_MODEL

    for name in [WORD_MODEL, network_settings().describer] if describer else [WORD_MODEL]:
        Checkpoint(name)
    with ProgressBars() as bars:
        prepare_networks(lambda stage, done, total: bars.update("networks", stage, done, total, log=True))
    print_note("The networks are ready. With HF_HUB_OFFLINE=1, vidsg makes no request to the model hub.")
