"""Where vidsg keeps its state, and its limits. Every field is read from a `VIDSG_` environment variable."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from vidsg_core.errors import InvalidInput


def _split(words: str | list[str]) -> list[str]:
    return words.replace(",", " ").split() if isinstance(words, str) else words


_Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VIDSG_", env_ignore_empty=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]  # its value is not shown, since it may hold a password
            raise InvalidInput(f"VIDSG_{str(fault['loc'][0]).upper()} is wrong: {fault['msg']}.") from None


class Settings(EnvironmentSettings):
    home: Path = Field(default_factory=lambda: user_data_path("vidsg"))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False, pattern="^rediss?://")
    storage_url: str | None = Field(None, repr=False)

    lease_s: PositiveFloat = 20
    stall_s: PositiveFloat = 300
    steps_at_once: PositiveInt = 2
    feeds_at_once: PositiveInt = 4
    max_attempts: PositiveInt = 5
    visibility_timeout_s: PositiveInt = 3600

    upload_retention_hours: PositiveFloat = 24
    job_retention_days: PositiveFloat = 30
    cache_retention_days: PositiveFloat = 90

    max_upload_mb: PositiveFloat = 100_000
    max_text_mb: PositiveFloat = 256
    max_unpacked_mb: PositiveFloat = 200_000
    max_model_mb: PositiveFloat = 4_000
    max_batch_files: PositiveInt = 100_000
    max_caption_characters: PositiveInt = 20_000
    max_vocabulary_size: PositiveInt = 5_000
    max_queued_jobs: PositiveInt = 10_000

    allowed_origins: _Words = []
    fetch_prefixes: _Words = []
    fetch_timeout_s: PositiveFloat = 30
    callback_prefixes: _Words = []
    heartbeat_file: Path | None = None
    log_format: Literal["auto", "text", "json"] = "auto"

    @field_validator("allowed_origins")
    @classmethod
    def _trim_origins(cls, origins: list[str]) -> list[str]:
        return [origin.rstrip("/") for origin in origins]
