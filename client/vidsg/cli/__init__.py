"""The `vidsg` command. What is slow to import is imported by the commands that need it."""

import errno
import gc
import io
import logging
import os
import sys
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated

import typer

from vidsg.cli import add, captions, find, learn, manage, operate, predict, research, search, summary, watch
from vidsg.cli.display import NoteHandler, print_error
from vidsg_core.errors import VidsgError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    *(predict.predict, watch.watch, find.locate, search.search, summary.summary),
    *(add.add, learn.train, learn.label, captions.parse, captions.captions, learn.options),
    *(research.evaluate, research.import_),
    *(operate.serve, operate.worker, operate.migrate, operate.doctor, operate.download),
):
    app.command(command.__name__.rstrip("_"))(command)
for group in (manage.models, manage.datasets, manage.videos, manage.jobs, operate.keys):
    app.add_typer(group, no_args_is_help=True)


def _print_version(asked: bool) -> None:
    if asked:
        try:
            print("vidsg", version("vidsg"))
        except PackageNotFoundError:
            print("vidsg-client", version("vidsg-client"))
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Scene graphs from video, learned from captions.

    It runs on this machine unless VIDSG_URL names a server. Results are tables on a terminal, and JSON Lines
    anywhere else.
    """


def main() -> None:
    # Looking for garbage among the libraries' objects, as they load and at exit, would add half to a short command.
    gc.set_threshold(50_000)
    # By default torch's threads spin 300 times as long for each other, which halves their speed on shared cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a table may hold letters that the terminal lacks
    notes = logging.getLogger("vidsg")
    notes.handlers, notes.propagate = [NoteHandler()], False
    try:
        app()
    except VidsgError as error:
        print_error(str(error))
        sys.exit(1)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT) or "No usable temporary directory" in str(error)
        print_error("The disk is full. Free some space, then try again." if is_full else f"{error}.")
        sys.exit(1)
    finally:
        gc.freeze()
