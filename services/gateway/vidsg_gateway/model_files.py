"""A model as one file: a zip of its files and its card, with their checksums. Nothing in it is run."""

import hashlib
import zipfile
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import describe_error
from vidsg_core.models import MODEL_FILES, ModelFolder
from vidsg_core.schemas.api.common import Name
from vidsg_core.schemas.api.models import ModelCard
from vidsg_core.schemas.api.work import Task
from vidsg_core.settings import Settings
from vidsg_gateway.batches.archives import blame_damage_on
from vidsg_gateway.limits import check_size

INDEX_NAME = "vidsg-model.json"


class ModelIndex(BaseModel):
    format: Literal[1] = 1
    name: Name
    task: Task
    card: ModelCard
    sha256: dict[str, str] = {}


def write_model_file(index: ModelIndex, folder: ModelFolder, output: BinaryIO) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for name in MODEL_FILES:
            content = folder.read(name)
            index.sha256[name] = hashlib.sha256(content).hexdigest()
            archive.writestr(name, content)
        archive.writestr(INDEX_NAME, index.model_dump_json(indent=2))


def read_model_file(settings: Settings, file: BinaryIO, name: str) -> tuple[ModelIndex, dict[str, bytes]]:
    if not zipfile.is_zipfile(file):
        raise InvalidInput(f"{name} is not an exported vidsg model, or was cut short.")
    with blame_damage_on(name), zipfile.ZipFile(file) as archive:
        if missing := {INDEX_NAME, *MODEL_FILES} - set(archive.namelist()):
            raise InvalidInput(f"{name} is not an exported vidsg model: it has no {min(missing)}.")
        check_size(settings, "max_model_mb", f"{name}, unpacked,", sum(part.file_size for part in archive.infolist()))
        files = {part: archive.read(part) for part in (INDEX_NAME, *MODEL_FILES)}
    try:
        index = ModelIndex.model_validate_json(files.pop(INDEX_NAME))
    except ValidationError as error:
        raise InvalidInput(f"{name} is not a model that this version reads: {describe_error(error)}.") from error
    for part, content in files.items():
        if hashlib.sha256(content).hexdigest() != index.sha256.get(part):
            raise InvalidInput(f"{name} is damaged: its {part} does not match its checksum.")
    return index, files
