"""API keys. Only a digest is stored; a key is random enough to need no slow hash."""

import hashlib
import secrets
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from vidsg_core.errors import InvalidInput, NotFound
from vidsg_platform.db.database import Database
from vidsg_platform.db.tables import DEFAULT_PROJECT, KeyRow


class KeyInfo(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    project: str
    name: str
    created_at: datetime
    revoked: bool


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(database: Database, project: str = DEFAULT_PROJECT, name: str = "") -> tuple[KeyInfo, str]:
    """The key's record, and the key itself, which cannot be shown again."""
    if not project.strip():
        raise InvalidInput("The project's name is empty.")
    key_id = secrets.token_hex(4)
    secret = f"vidsg_{key_id}_{secrets.token_hex(24)}"
    with database.session() as session:
        row = KeyRow(id=key_id, project=project, name=name, sha256=_digest(secret))
        session.add(row)
        session.flush()
        return KeyInfo.model_validate(row), secret


def list_keys(database: Database) -> list[KeyInfo]:
    with database.session() as session:
        return [KeyInfo.model_validate(row) for row in session.scalars(select(KeyRow).order_by("created_at"))]


def revoke_key(database: Database, key_id: str) -> None:
    with database.session() as session:
        row = session.get(KeyRow, key_id)
        if row is None:
            raise NotFound(f"There is no key with the id {key_id!r}.")
        row.revoked = True


def project_of_key(database: Database, secret: str) -> str | None:
    with database.session() as session:
        return session.scalar(select(KeyRow.project).where(KeyRow.sha256 == _digest(secret), ~KeyRow.revoked))


def any_key_exists(database: Database) -> bool:
    """Revoked keys count, so that revoking the last one does not open the server."""
    with database.session() as session:
        return session.scalar(select(KeyRow.id).limit(1)) is not None
