"""Files by key, in a folder or on S3."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import fsspec


class Storage:
    def __init__(self, url: str) -> None:
        self._files, self._root = fsspec.url_to_fs(url)

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

    def exists(self, key: str) -> bool:
        return self._files.exists(self._path(key))

    def open(self, key: str) -> BinaryIO:
        return self._files.open(self._path(key), "rb")

    def read(self, key: str) -> bytes:
        return self._files.cat_file(self._path(key))

    @contextmanager
    def create(self, key: str) -> Iterator[BinaryIO]:
        """A file that appears under `key` whole, or not at all."""
        path, draft = self._path(key), self._path(f"drafts/{uuid.uuid4().hex}")
        for name in (path, draft):
            self._files.makedirs(name.rpartition("/")[0], exist_ok=True)
        try:
            with self._files.open(draft, "wb") as file:
                yield file
            self._files.mv(draft, path)
        finally:
            with suppress(FileNotFoundError):
                self._files.rm_file(draft)

    def write(self, key: str, content: bytes) -> None:
        with self.create(key) as file:
            file.write(content)

    def delete(self, key: str) -> None:
        """Remove a file, or everything below a prefix."""
        with suppress(FileNotFoundError):
            self._files.rm(self._path(key), recursive=True)
