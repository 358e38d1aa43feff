"""Text embeddings kept on disk, which spare a new process the text networks."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from vidsg_vision.backbones.settings import network_settings

BATCH_SIZE = 64


class TextCache:
    def __init__(self, space: str, embed: Callable[[Sequence[str]], np.ndarray]) -> None:
        self._space, self._embed = space, embed
        self._known: dict[str, np.ndarray] = {}
        self._lock = threading.Lock()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D], for at least one text."""
        with self._lock:
            if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
                self._fetch(missing)
            return np.stack([self._known[text] for text in texts])

    def _fetch(self, texts: list[str]) -> None:
        folder = network_settings().cache
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "texts.sqlite", timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS texts (space, text, embedding, PRIMARY KEY (space, text))")
            lookup = "SELECT embedding FROM texts WHERE space = ? AND text = ?"
            for text in texts:
                if row := cache.execute(lookup, (self._space, text)).fetchone():
                    self._known[text] = np.frombuffer(row[0], np.float32)
            new = [text for text in texts if text not in self._known]
            for start in range(0, len(new), BATCH_SIZE):
                batch = new[start : start + BATCH_SIZE]
                embedded = dict(zip(batch, self._embed(batch).astype(np.float32), strict=True))
                self._known |= embedded
                with cache:
                    rows = [(self._space, text, vector.tobytes()) for text, vector in embedded.items()]
                    cache.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", rows)
