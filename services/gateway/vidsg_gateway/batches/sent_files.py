"""The files of a batch, by their paths."""

import posixpath
from collections import defaultdict

from vidsg_core.settings import Settings
from vidsg_core.urls import is_url
from vidsg_gateway.batches.archives import OpenFile
from vidsg_gateway.fetching import fetch
from vidsg_gateway.limits import read_text_file
from vidsg_gateway.videos.identity import normal_path


def leaves_folder(path: str) -> bool:
    return normal_path(path).startswith(("/", "../"))


class SentFiles:
    """A manifest's paths are looked up here, and never on the server's disk."""

    def __init__(self, settings: Settings, files: list[tuple[str, OpenFile]]) -> None:
        self._settings = settings
        self.files = [(normal_path(path), open_file) for path, open_file in files]
        self.paths = [path for path, _ in self.files]
        self.used: set[OpenFile | None] = set()
        self._by_name = defaultdict(list)
        for path, open_file in self.files:
            self._by_name[posixpath.basename(path)].append((path, open_file))

    def has_name(self, path: str) -> bool:
        return bool(self._by_name[posixpath.basename(normal_path(path))])

    def find(self, path: str, *, exact: bool) -> OpenFile | None:
        """Unless `exact`, leading folders may differ: curl sends only a file's name."""
        path = normal_path(path)
        namesakes = [] if exact and leaves_folder(path) else self._by_name[posixpath.basename(path)]
        found = [open_file for sent, open_file in namesakes if sent == path]
        if not found and not exact:
            found = [f for sent, f in namesakes if path.endswith(f"/{sent}") or sent.endswith(f"/{path}")]
        return found[0] if len(found) == 1 else None

    def read(self, path: str, *, folder: str = "", exact: bool = True) -> bytes:
        """A text file, which then counts as used."""
        if is_url(path):
            with fetch(self._settings, path, "max_text_mb") as fetched:
                return fetched.read()
        open_file = self.find(posixpath.join(folder, path), exact=exact)
        if open_file is None:
            raise KeyError(path)
        self.used.add(open_file)
        with open_file() as file:
            file.seek(0)
            return read_text_file(self._settings, file, path)
