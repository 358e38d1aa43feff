"""What code that keeps files needs of the place where they are kept."""

from typing import Protocol


class FileStore(Protocol):
    def exists(self, key: str) -> bool: ...

    def read(self, key: str) -> bytes: ...

    def write(self, key: str, content: bytes) -> None:
        """The file appears whole, or not at all."""

    def delete(self, key: str) -> None:
        """Remove a file, or everything below a prefix."""


def features_prefix(content_hash: str) -> str:
    return f"features/{content_hash}"
