"""Where vidsg keeps its state. Every field is read from a `VIDSG_` environment variable."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class EnvironmentSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VIDSG_", env_ignore_empty=True)


class Settings(EnvironmentSettings):
    home: Path = Field(default_factory=lambda: user_data_path("vidsg"))
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None
