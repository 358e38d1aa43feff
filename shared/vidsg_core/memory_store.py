"""A `FileStore` in memory, for running the pipeline with no storage."""


class MemoryStore:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def exists(self, key: str) -> bool:
        return bool(self._keys_under(key))

    def read(self, key: str) -> bytes:
        if key not in self.files:
            raise FileNotFoundError(key)
        return self.files[key]

    def write(self, key: str, content: bytes) -> None:
        self.files[key] = content

    def delete(self, key: str) -> None:
        for found in self._keys_under(key):
            self.files.pop(found, None)

    def _keys_under(self, prefix: str) -> list[str]:
        return [key for key in list(self.files) if key == prefix or key.startswith(f"{prefix}/")]
