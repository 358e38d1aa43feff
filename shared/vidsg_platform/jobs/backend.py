"""The three things that every process connects to."""

from typing import Self

from sqlalchemy import URL

from vidsg_core.errors import InvalidInput
from vidsg_core.settings import Settings
from vidsg_platform.db.database import Database
from vidsg_platform.db.tables import new_id
from vidsg_platform.jobs.broker import open_broker
from vidsg_platform.jobs.endings import Endings
from vidsg_platform.jobs.failures import explained
from vidsg_platform.reserve import tend_reserve
from vidsg_platform.storage import Storage


class Backend:
    def __init__(self, settings: Settings, *, own_jobs_only: bool = False) -> None:
        """With `own_jobs_only`, embedded workers run the jobs submitted here, and no other process does."""
        self.settings = settings
        self.is_embedded = settings.broker_url is None
        self.owner = new_id() if own_jobs_only and self.is_embedded else ""
        home = settings.home.expanduser().absolute()
        if not (settings.database_url and settings.storage_url):
            try:
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                raise InvalidInput(f"VIDSG_HOME, {home}, cannot be used: {error.strerror}.") from error
        if not settings.database_url:
            tend_reserve(home)
        sqlite_url = URL.create("sqlite", database=str(home / "vidsg.db")).render_as_string()
        self.database = Database(settings.database_url or sqlite_url)
        largest_file_mb = max(settings.max_upload_mb, settings.max_unpacked_mb)
        self.storage = Storage(settings.storage_url or str(home / "files"), largest_file_mb * 2**20)
        self.broker = open_broker(settings)
        self.endings = Endings(self.database)
        with explained():
            self.database.migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.endings.close()
        self.broker.close()
        self.database.engine.dispose()
