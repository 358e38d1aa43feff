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
from vidsg_platform.db.mounts import is_on_network
from vidsg_platform.db.tables import Row

MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = int.from_bytes(b"vidsg")
# Postgres ends a transaction whose process has been silent this long, which frees its locks for those that wait.
IDLE_LIMIT_S = 60
LOCK_WAIT_S = 90
_SET_LIMITS = text(
    "SELECT set_config('idle_in_transaction_session_timeout', :idle_ms, true), "
    "set_config('lock_timeout', :wait_ms, true)"
)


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
            # The write-ahead log needs memory that is shared by all who use the file.
            self._journal_mode = "delete" if is_on_network(Path(address.database or "")) else "wal"
        event.listen(self.engine, "connect", self._configure_sqlite if self.is_sqlite else _configure_postgres)
        self.autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    @contextmanager
    def session(self) -> Iterator[Session]:
        """One transaction. To change what it has read, it must first lock the row with a write."""
        with self._sessions.begin() as session:
            yield session

    def migrate(self) -> None:
        """Safe when several processes start at once."""
        with self.engine.connect() as connection:
            if _is_current(connection) and self._has_its_journal(connection):
                return
        if self.is_sqlite:
            with FileLock(f"{self.engine.url.database}.lock"), self.engine.begin() as connection:
                connection.exec_driver_sql(f"PRAGMA journal_mode = {self._journal_mode}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each CREATE
                _upgrade(connection)
        else:
            with self.engine.begin() as connection:
                connection.execute(_SET_LIMITS, {"idle_ms": str(IDLE_LIMIT_S * 1000), "wait_ms": "0"})
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
                _upgrade(connection)

    def _has_its_journal(self, connection: Connection) -> bool:
        return not self.is_sqlite or connection.scalar(text("PRAGMA journal_mode")) == self._journal_mode

    def _configure_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        synchronous = "NORMAL" if self._journal_mode == "wal" else "FULL"
        connection.executescript(f"PRAGMA foreign_keys = ON; PRAGMA synchronous = {synchronous}")


def limit_transaction(session: Session, *, idle_s: float = IDLE_LIMIT_S, lock_wait_s: float = LOCK_WAIT_S) -> None:
    """On Postgres, how long this transaction may stay silent, and wait for a lock."""
    if session.get_bind().dialect.name == "postgresql":
        session.execute(_SET_LIMITS, {"idle_ms": str(round(idle_s * 1000)), "wait_ms": str(round(lock_wait_s * 1000))})


def upsert(session: Session, table: type[Row]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has the `on_conflict` methods."""
    return (sqlite if session.get_bind().dialect.name == "sqlite" else postgresql).insert(table)


def _to_json(value: Any) -> str:
    """Refuses what could not be sent back out: half of a surrogate pair, as from an emoji that was cut in two."""
    try:
        return to_json(value, inf_nan_mode="null").decode()
    except PydanticSerializationError as error:
        raise InvalidInput("A caption or other text holds a broken Unicode character.") from error


def _configure_postgres(connection: Any, _: object) -> None:
    connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_LIMIT_S}s'")
    connection.execute(f"SET lock_timeout = '{LOCK_WAIT_S}s'")
    connection.commit()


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
