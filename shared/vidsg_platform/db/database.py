"""Connecting to SQLite or Postgres, and bringing the schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session, sessionmaker

from vidsg_core.errors import InvalidInput
from vidsg_platform.db.tables import Row

MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = int.from_bytes(b"vidsg")


class Database:
    def __init__(self, url: str) -> None:
        try:
            address = make_url(url)
        except (ArgumentError, ValueError):
            raise InvalidInput("VIDSG_DATABASE_URL is not like postgresql://USER:PASSWORD@HOST/NAME.") from None
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite:
            options: dict[str, Any] = {"connect_args": {"timeout": 60}, "max_overflow": -1}
        else:
            address = address.set(drivername="postgresql+psycopg")
            options = {
                "connect_args": {"connect_timeout": 5},
                "pool_pre_ping": True,
                "max_overflow": 10,
                "pool_use_lifo": True,  # The last connection has its statements prepared.
            }
        self.engine = create_engine(address, pool_size=10, hide_parameters=True, json_serializer=_to_json, **options)
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction. To change what it has read, it must first lock the row with a write."""
        with self._sessions.begin() as session:
            yield session

    def migrate(self) -> None:
        """Safe when several processes start at once."""
        with self.engine.connect() as connection:
            if _is_current(connection):
                return
        if self.is_sqlite:
            with FileLock(f"{self.engine.url.database}.lock"), self.engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each CREATE
                _upgrade(connection)
        else:
            with self.engine.begin() as connection:
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
                _upgrade(connection)


def upsert(session: Session, table: type[Row]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has the `on_conflict` methods."""
    return (sqlite if session.get_bind().dialect.name == "sqlite" else postgresql).insert(table)


def _to_json(value: Any) -> str:
    """Refuses what could not be sent back out: half of a surrogate pair, as from an emoji that was cut in two."""
    try:
        return to_json(value, inf_nan_mode="null").decode()
    except PydanticSerializationError as error:
        raise InvalidInput("A caption or other text holds a broken Unicode character.") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")


def _is_current(connection: Connection) -> bool:
    """Read from the files' names, which spares every command the import of Alembic."""
    newest = max(path.name for path in (MIGRATIONS / "versions").glob("*.py")).partition("_")[0]
    return (
        inspect(connection).has_table("alembic_version")
        and connection.scalar(text("SELECT version_num FROM alembic_version")) == newest
    )


def _upgrade(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
