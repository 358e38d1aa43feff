"""JSON Lines files of any size: results, truth and queries."""

import io
import json
from collections.abc import Iterator
from typing import BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from vidsg_core.errors import InvalidInput
from vidsg_core.files.text import describe_error

Record = TypeVar("Record", bound=BaseModel)


def read_records(file: BinaryIO, name: str, model: type[Record]) -> Iterator[Record]:
    """Streams from the start of a seekable file."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    lines = io.TextIOWrapper(file, encoding)
    try:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    yield model.model_validate_json(line)
                except ValidationError as error:
                    raise InvalidInput(f"{name}, line {number}: {describe_error(error)}.") from error
    except UnicodeError as error:
        raise InvalidInput(f"{name} is not JSON Lines in UTF-8.") from error
    finally:
        if not file.closed:
            lines.detach()  # or it would close the caller's file
