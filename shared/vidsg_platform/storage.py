"""Files by key, in a folder or on S3."""

import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

import fsspec

DRAFTS_PREFIX = "drafts"


class Storage:
    def __init__(self, url: str) -> None:
        # Other machines write here too, so a remembered listing would be wrong.
        self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        self._has_folders = "file" in self._files.protocol

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

    def url(self, key: str) -> str:
        """For a library that opens files itself: an absolute path, or an s3:// URL."""
        return self._path(key) if self._has_folders else self._files.unstrip_protocol(self._path(key))

    def exists(self, key: str) -> bool:
        return self._files.exists(self._path(key))

    def open(self, key: str) -> BinaryIO:
        return self._files.open(self._path(key), "rb", block_size=8 << 20)

    def read(self, key: str) -> bytes:
        return self._files.cat_file(self._path(key))

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        """A file that appears under `key` whole, or not at all."""
        path, draft = self._path(key), self._path(f"{DRAFTS_PREFIX}/{uuid.uuid4().hex}")
        try:
            self._make_folder_for(draft)
            with self._files.open(draft, "wb", block_size=8 << 20) as file:
                yield file
            self._make_folder_for(path)
            self._files.mv(draft, path)
        except BaseException:
            with suppress(OSError):
                self._files.rm_file(draft)
            raise

    @contextmanager
    def create_seekable(self, key: str) -> Iterator[BinaryIO]:
        """For a writer that goes back, as an MP4's does. S3 cannot, so it writes to a local file first."""
        with tempfile.TemporaryFile() as local:
            yield cast(BinaryIO, local)
            local.seek(0)
            with self.create(key) as file:
                shutil.copyfileobj(local, file)

    def write(self, key: str, content: bytes) -> None:
        if self._has_folders:
            with self.create(key) as file:
                file.write(content)
        else:
            self._files.pipe_file(self._path(key), content)  # one PUT, which is atomic already

    def delete(self, key: str) -> None:
        """Remove a file, or everything below a prefix."""
        with suppress(FileNotFoundError):
            self._files.rm(self._path(key), recursive=True)

    def delete_older(self, prefix: str, age_s: float) -> None:
        """Remove the files below a prefix that were last written more than `age_s` ago."""
        for path, details in self._files.find(self._path(prefix), detail=True).items():
            written_at = details["mtime"] if self._has_folders else details["LastModified"].timestamp()
            if written_at < time.time() - age_s:
                with suppress(FileNotFoundError):
                    self._files.rm_file(path)

    def _make_folder_for(self, path: str) -> None:
        if self._has_folders:
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
