"""Where a trained model's files are."""

from dataclasses import dataclass

from vidsg_core.store import FileStore

DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
MODEL_FILES = (DESCRIPTION_FILE, WEIGHTS_FILE)


@dataclass(frozen=True)
class ModelFolder:
    storage: FileStore
    prefix: str

    def read(self, name: str) -> bytes:
        return self.storage.read(f"{self.prefix}/{name}")

    def write(self, name: str, content: bytes) -> None:
        self.storage.write(f"{self.prefix}/{name}", content)

    def exists(self, name: str) -> bool:
        return self.storage.exists(f"{self.prefix}/{name}")

    def delete(self, name: str) -> None:
        self.storage.delete(f"{self.prefix}/{name}")
