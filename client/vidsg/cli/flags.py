"""The arguments that several commands take."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import BadParameter, Option

from vidsg.locations import FilePath
from vidsg.outputs import Format
from vidsg_core.exports.formats import FORMATS
from vidsg_core.files.text import read_time
from vidsg_core.schemas.api import common

if TYPE_CHECKING:
    ResultFormat = str
else:
    ResultFormat = Literal["table", Format]


def _seconds(text: str) -> float:
    try:
        return read_time(text)
    except ValueError as error:
        raise BadParameter(f"{error}.") from error


StartFlag = Annotated[
    float | None, Option("--start", parser=_seconds, metavar="TIME", help="Begin here: seconds, or 1:02:03.")
]
EndFlag = Annotated[float | None, Option("--end", parser=_seconds, metavar="TIME", help="Stop here.")]
CallbackFlag = Annotated[
    str | None, Option("--callback-url", metavar="URL", help="The server calls it when a job ends.")
]
ModelFlag = Annotated[str | None, Option("--model", metavar="NAME", help="A trained model.")]
VocabularyFlag = Annotated[
    str | None, Option("--vocabulary", metavar="NAME_OR_FILE", help="general, action-genome or a JSON file.")
]
FpsFlag = Annotated[float | None, Option("--fps", gt=0, le=60, help="Frames sampled a second; 2 by default.")]
FormatFlag = Annotated[
    ResultFormat | None,
    Option(
        "--format",
        metavar="FORMAT",
        help=f"table, json, or an export: {', '.join(FORMATS)}.",
    ),
]
OutputFlag = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the results here.")]
ExportFlag = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="PATH",
        help="A file, whose ending implies the format. To export several videos, a folder.",
    ),
]
DatasetsFlag = Annotated[
    list[str] | None, Option("--dataset", metavar="NAME", help="A stored data set. May be repeated.")
]
SetFlag = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Any setting that `vidsg options` lists. May be repeated."),
]
DetachFlag = Annotated[bool, Option("--detach", help="Leave the job running on the server, and print it.")]
InFlightFlag = Annotated[int, Option("--in-flight", ge=1, le=64, help="Jobs sent ahead; raise it for a cluster.")]


def check_name(name: str | None) -> str | None:
    try:
        return name if name is None else common.check_name(name)
    except ValueError as error:
        raise BadParameter(f"{error}.") from error


def protect_inputs(output: Path | None, inputs: Iterable[FilePath | None]) -> None:
    if output and output.is_file() and any(p and os.path.exists(p) and output.samefile(p) for p in inputs):  # noqa: PTH110
        raise BadParameter(f"{output} is an input, and would be lost.", param_hint="--output")


def nest_settings(flags: dict[str, Any], assignments: list[str] | None) -> dict[str, Any]:
    """Dotted names as nested dictionaries, without the flags that were not given."""
    flat = {name: value for name, value in flags.items() if value is not None}
    for assignment in assignments or []:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise BadParameter(f"{assignment!r} is not NAME=VALUE.", param_hint="--set")
        # Text stays text, which pydantic reads as a number or a truth value where one is wanted.
        try:
            flat[name] = json.loads(text) if text == "null" or text.startswith(("[", "{")) else text
        except (ValueError, RecursionError) as error:
            raise BadParameter(f"{text!r:.80} is not JSON.", param_hint="--set") from error
    settings: dict[str, Any] = {}
    for name, value in sorted(flat.items()):
        *groups, last = name.split(".")
        place = settings
        for group in groups:
            place = place.setdefault(group, {})
            if not isinstance(place, dict):
                raise BadParameter(f"{group} has a value, so it cannot have {name} too.", param_hint="--set")
        place[last] = value
    return settings
