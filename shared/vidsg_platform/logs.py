"""Logs of the servers: a JSON object a line, or text on a terminal, with the request's and the job's id."""

import json
import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

from vidsg_core.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


class _Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        ids = {variable.name: variable.get() for variable in (request_id, job_id) if variable.get()}
        message = super().format(record)
        if self._as_json:
            entry = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
            return json.dumps(entry | ids | getattr(record, "fields", {}))
        return " ".join([time, record.levelname, message, *(f"{name}={id}" for name, id in ids.items())])


def configure_logs(settings: Settings) -> None:
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("vidsg_platform", "vidsg_gateway"):
        logging.getLogger(package).setLevel(logging.INFO)
