"""Files by key, in a folder or on S3."""

import io
import math
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import BinaryIO, cast

import fsspec

from vidsg_core.progress import report_progress

DRAFTS_PREFIX = "drafts"
S3_MOST_PARTS = 10_000
_S3_LARGEST_PART_BYTES = 5 << 30
_BLOCK_BYTES = 8 << 20


class Storage:
    def __init__(self, url: str, largest_file_bytes: float = 0) -> None:
        # Other machines write here too, so a remembered listing would be wrong.
        self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        self._has_folders = "file" in self._files.protocol
        self.part_bytes = min(max(_BLOCK_BYTES, math.ceil(largest_file_bytes / S3_MOST_PARTS)), _S3_LARGEST_PART_BYTES)

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

    def url(self, key: str) -> str:
        """For a library that opens files itself: an absolute path, or an s3:// URL."""
        return self._path(key) if self._has_folders else self._files.unstrip_protocol(self._path(key))

    def exists(self, key: str) -> bool:
        return self._files.exists(self._path(key))

    def open(self, key: str) -> BinaryIO:
        return self._files.open(self._path(key), "rb", block_size=_BLOCK_BYTES)

    def read(self, key: str) -> bytes:
        return self._files.cat_file(self._path(key))

    def create(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A file that appears under `key` whole, or not at all."""
        return self._write_and_rename(key) if self._has_folders else self._upload_in_parts(key)

    @contextmanager
    def _write_and_rename(self, key: str) -> Iterator[BinaryIO]:
        path, draft = self._path(key), self._path(f"{DRAFTS_PREFIX}/{uuid.uuid4().hex}")
        try:
            self._make_folder_for(draft)
            with self._files.open(draft, "wb") as file:
                yield file
            self._make_folder_for(path)
            self._files.mv(draft, path)
        except BaseException:
            with suppress(OSError):
                self._files.rm_file(draft)
            raise

    @contextmanager
    def _upload_in_parts(self, key: str) -> Iterator[BinaryIO]:
        file = self._files.open(self._path(key), "wb", block_size=self.part_bytes, autocommit=False)
        try:
            with file:
                yield file
            file.commit()
        except BaseException:
            with suppress(Exception):
                file.discard()
            raise

    @contextmanager
    def create_seekable(self, key: str) -> Iterator[BinaryIO]:
        """For a writer that goes back, as an MP4's does. S3 cannot, so it writes to a local file first."""
        with tempfile.TemporaryFile() as local:
            yield cast(BinaryIO, local)
            size_bytes = local.seek(0, io.SEEK_END)
            local.seek(0)
            with self.create(key) as file:
                while block := local.read(_BLOCK_BYTES):
                    report_progress("storing", local.tell() >> 20, size_bytes >> 20)
                    file.write(block)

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
            if not self._has_folders:
                # s3fs drops the errors of a bulk deletion, but raises those of a single one.
                for path in self._files.find(self._path(key)):
                    self._files.rm_file(path)

    def delete_older(self, prefix: str, age_s: float) -> None:
        """Remove the files below a prefix that were last written more than `age_s` ago."""
        for path, details in self._files.find(self._path(prefix), detail=True).items():
            written_at = details["mtime"] if self._has_folders else details["LastModified"].timestamp()
            if written_at < time.time() - age_s:
                with suppress(FileNotFoundError):
                    self._files.rm_file(path)

    def abort_older_uploads(self, age_s: float) -> None:
        """S3 keeps, and bills for, the parts of an upload whose process died."""
        if self._has_folders:
            return
        bucket, _, prefix = self._path("").partition("/")
        # At most a thousand come at once. The next round takes the rest.
        for upload in self._files.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=prefix).get("Uploads", []):
            # Some servers, such as SeaweedFS, give the times of the parts alone.
            named = {"Bucket": bucket, "Key": upload["Key"], "UploadId": upload["UploadId"]}
            parts = [] if "Initiated" in upload else self._files.call_s3("list_parts", **named).get("Parts", [])
            begun_at = upload.get("Initiated") or min((part["LastModified"] for part in parts), default=None)
            if begun_at and begun_at.timestamp() < time.time() - age_s:
                self._files.abort_mpu(bucket, upload["Key"], upload["UploadId"])

    def _make_folder_for(self, path: str) -> None:
        self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
