"""The limits on what users send. A refusal names the setting that raises the limit."""

from collections.abc import Iterable
from typing import BinaryIO, Literal

from vidsg_core.errors import InvalidInput, TooLarge
from vidsg_core.schemas.api.work import VocabularyChoice
from vidsg_core.settings import Settings
from vidsg_platform.jobs.steps import resolve_vocabulary

SizeLimit = Literal["max_upload_mb", "max_text_mb", "max_unpacked_mb", "max_model_mb"]
MB = 1_000_000
MAX_PATH_BYTES = 1500  # what an index in Postgres can hold


def check_size(settings: Settings, limit: SizeLimit, what: str, size_bytes: int) -> None:
    if size_bytes > getattr(settings, limit) * MB:
        raise TooLarge(f"{what} is larger than the limit of {getattr(settings, limit):g} MB (VIDSG_{limit.upper()}).")


def read_text_file(settings: Settings, file: BinaryIO, name: str) -> bytes:
    content = file.read(int(settings.max_text_mb * MB) + 1)
    check_size(settings, "max_text_mb", name, len(content))
    return content


def check_captions(settings: Settings, texts: Iterable[str]) -> None:
    for text in texts:
        if len(text) > settings.max_caption_characters:
            raise InvalidInput(
                f"The caption {text[:40]!r}... has {len(text)} characters; the limit is "
                f"{settings.max_caption_characters} (VIDSG_MAX_CAPTION_CHARACTERS)."
            )


def check_vocabulary(settings: Settings, choice: VocabularyChoice) -> None:
    vocabulary = resolve_vocabulary(choice)
    if vocabulary and (size := len(vocabulary.objects) + len(vocabulary.family_of)) > settings.max_vocabulary_size:
        raise InvalidInput(
            f"The vocabulary has {size} classes; the limit is {settings.max_vocabulary_size} "
            "(VIDSG_MAX_VOCABULARY_SIZE)."
        )


def check_path(path: str) -> None:
    if len(path.encode()) > MAX_PATH_BYTES or "\0" in path:
        raise InvalidInput(f"The path {path[:80]!r} has a NUL, or more than {MAX_PATH_BYTES} bytes.")
