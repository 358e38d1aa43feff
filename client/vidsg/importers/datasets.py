"""The data sets that `vidsg import` knows."""

from pathlib import Path

from pydantic import BaseModel

from vidsg.importers.action_genome import import_action_genome
from vidsg.importers.captioned import import_activitynet, import_charades_sta, import_msvd
from vidsg.importers.conversion import Conversion
from vidsg.importers.trajectories import import_vidhoi, import_vidvrd
from vidsg_core.errors import Conflict, InvalidInput

DATASETS = {
    "action-genome": import_action_genome,
    "vidhoi": import_vidhoi,
    "vidvrd": import_vidvrd,
    "activitynet": import_activitynet,
    "msvd": import_msvd,
    "charades-sta": import_charades_sta,
}


class ImportReport(BaseModel):
    files: dict[str, int]  # lines in each
    skipped: dict[str, int]  # by reason


def import_dataset(kind: str, annotations: Path, videos: Path, output: Path) -> ImportReport:
    """Write manifests and truth files into the folder `output`, replacing nothing that differs."""
    if kind not in DATASETS:
        raise InvalidInput(f"There is no importer named {kind!r}; there are {', '.join(DATASETS)}.")
    conversion = Conversion(annotations, videos, output)
    try:
        DATASETS[kind](conversion)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise InvalidInput(f"The files in {annotations} are not in the form of {kind}: {error!r}.") from error
    if not conversion.lines:
        raise InvalidInput(f"{videos} has none of the videos that {annotations} describes.")
    contents = {output / name: "\n".join([*lines, ""]).encode() for name, lines in conversion.lines.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise Conflict(f"{path} exists already. Remove it, or choose another folder.")
    output.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    return ImportReport(
        files={name: len(lines) for name, lines in conversion.lines.items()}, skipped=+conversion.skipped
    )
