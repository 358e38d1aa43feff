"""Telling an app that its job has ended, as the Standard Webhooks specification says (standardwebhooks.com).

The message is stored in the transaction that ends the job. Any server process then sends it, at least once.
"""

import asyncio
import base64
import hmac
import logging
import random
import secrets
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import httpx2
from pydantic_core import to_json
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from vidsg_core.errors import InvalidInput, VidsgError
from vidsg_core.settings import Settings
from vidsg_core.urls import check_listed, parse_url
from vidsg_platform.db.database import upsert
from vidsg_platform.db.tables import CallbackRow, CallbackSecretRow, JobRow, Now
from vidsg_platform.jobs.backend import Backend
from vidsg_platform.jobs.failures import explain
from vidsg_platform.jobs.records import describe_jobs

TIMEOUT_S = 15
FIRST_WAIT_S = 5
LONGEST_WAIT_S = 6 * 3600
MAX_ATTEMPTS = 25  # over about three days
AT_ONCE = 16
_SECRET_PREFIX = "whsec_"

logger = logging.getLogger(__name__)


def check_callback_url(settings: Settings, url: str) -> None:
    if parse_url(url).scheme not in ("http", "https"):
        raise InvalidInput("callback_url must begin with http:// or https://.")
    check_listed(url, settings.callback_prefixes, "VIDSG_CALLBACK_PREFIXES")


def signing_secret(session: Session, project: str, *, renew: bool = False) -> str:
    """Each project has its own, made on first use."""
    if not renew and (known := session.get(CallbackSecretRow, project)):
        return known.secret
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    new = upsert(session, CallbackSecretRow).values(project=project, secret=secret)
    kept = new.on_conflict_do_update(
        index_elements=["project"], set_={"secret": secret if renew else CallbackSecretRow.secret}
    )
    return session.connection().execute(kept.returning(CallbackSecretRow.secret)).scalar_one()


def queue_callback(session: Session, job: JobRow, url: str) -> None:
    session.flush()
    [ended] = describe_jobs(session, [job])
    data = ended.model_dump(mode="json", exclude={"callback", "epochs", "notes"})  # these can be large
    body = to_json({"type": f"job.{ended.state}", "timestamp": ended.ended_at, "data": data}).decode()
    session.add(CallbackRow(job_id=job.id, project=job.project, url=url, body=body, due_at=Now()))


def _signed_headers(message: CallbackRow, secret: str) -> dict[str, str]:
    message_id, sent_at = f"msg_{message.id}", str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{sent_at}.{message.body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


class _Failure(NamedTuple):
    reason: str
    is_final: bool = False
    retry_after_s: float = 0


async def _post(message: CallbackRow, secret: str) -> _Failure | None:
    """A redirect is a failure, and is not followed. The reply's body is never read."""
    try:
        async with (
            asyncio.timeout(TIMEOUT_S),
            httpx2.AsyncClient(timeout=None) as http,
            http.stream("POST", message.url, content=message.body, headers=_signed_headers(message, secret)) as reply,
        ):
            if reply.is_success:
                return None
            asked = reply.headers.get("retry-after", "")
            wait_s = float(asked) if asked.isdecimal() else 0
            return _Failure(f"It answered {reply.status_code}.", reply.status_code == 410, wait_s)
    except TimeoutError:
        return _Failure(f"It gave no answer within {TIMEOUT_S} s.")
    except (httpx2.HTTPError, OSError, ValueError) as error:
        return _Failure(f"It could not be reached: {str(error) or type(error).__name__}")


class CallbackSender:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._under_way: dict[str, threading.Thread] = {}

    def send_due(self) -> None:
        """Each in a thread of its own, so that a slow receiver holds up no other."""
        for message in self._claim(AT_ONCE - len(self._under_way)):
            thread = threading.Thread(target=self._send, args=(message,), name="callback", daemon=True)
            self._under_way[message.id] = thread
            thread.start()

    def flush(self) -> None:
        """Try once what is due, and wait for it."""
        self.send_due()
        for thread in list(self._under_way.values()):
            thread.join()

    def _claim(self, count: int) -> Sequence[CallbackRow]:
        """If this process dies, they are due again once their time-out has passed."""
        due = select(CallbackRow.id).where(CallbackRow.due_at <= Now()).order_by(CallbackRow.due_at).limit(count)
        claim = update(CallbackRow).where(CallbackRow.id.in_(due.with_for_update(skip_locked=True)))
        claim = claim.values(due_at=Now() + TIMEOUT_S + FIRST_WAIT_S, attempts=CallbackRow.attempts + 1)
        with Session(self._backend.database.autocommit) as session:
            return session.scalars(claim.returning(CallbackRow)).all() if session.scalar(due) else []

    def _send(self, message: CallbackRow) -> None:
        try:
            self._record(message, self._attempt(message))
        except Exception as error:
            logger.warning("The callback of the job %s will be sent again: %s", message.job_id, explain(error) or error)
        finally:
            self._under_way.pop(message.id, None)

    def _attempt(self, message: CallbackRow) -> _Failure | None:
        try:
            check_callback_url(self._backend.settings, message.url)  # the list may have changed since
        except VidsgError as error:
            return _Failure(str(error))
        with self._backend.database.session() as session:
            secret = signing_secret(session, message.project)
        return asyncio.run(_post(message, secret))

    def _record(self, message: CallbackRow, failure: _Failure | None) -> None:
        outcome = update(CallbackRow).filter_by(id=message.id, delivered_at=None)
        if failure is None:
            outcome = outcome.values(due_at=None, delivered_at=Now(), last_error=None)
        else:
            logger.warning("The callback of the job %s failed. %s", message.job_id, failure.reason)
            wait_s = min(max(FIRST_WAIT_S * 2 ** (message.attempts - 1), failure.retry_after_s), LONGEST_WAIT_S)
            is_over = failure.is_final or message.attempts >= MAX_ATTEMPTS
            due_at = None if is_over else Now() + wait_s * random.uniform(1, 1.2)
            outcome = outcome.values(due_at=due_at, last_error=failure.reason)
        with self._backend.database.autocommit.connect() as connection:
            connection.execute(outcome)
