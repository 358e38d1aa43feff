"""Writing results to the user's files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from vidsg.locations import FilePath
from vidsg_core.errors import InvalidInput
from vidsg_core.exports.formats import FORMATS

if TYPE_CHECKING:
    Format = str
else:
    Format = Literal["json", *FORMATS]
Output = FilePath | BinaryIO


@contextmanager
def open_output(output: Output) -> Iterator[BinaryIO]:
    """A file that takes the place of an older one only once it is whole."""
    if not isinstance(output, str | os.PathLike):
        yield output
        return
    path = Path(output)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
            with path.open("wb") as file:
                yield file
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"{output} cannot be written: {error.strerror}.") from error
