"""Text embeddings kept on disk, which spare a new process the text networks."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from vidsg_core.progress import report_progress
from vidsg_vision.backbones.settings import network_settings

BATCH_SIZE = 16  # about a second's work for the largest text network on two cores


class TextCache:
    def __init__(self, space: Callable[[], str], embed: Callable[[Sequence[str]], np.ndarray]) -> None:
        """`space` names everything but the text that decides an embedding: weights, prompts and arithmetic."""
        self._space, self._embed = space, embed
        self._known: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[N, D], for at least one text."""
        if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._fetch(missing)
        return np.stack([self._known[text] for text in texts])

    def _fetch(self, texts: list[str]) -> None:
        """It holds no lock while it embeds, so one caller's thousands of names keep nobody else waiting."""
        folder, space = network_settings().cache, self._space()
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "texts.sqlite", timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS texts (space, text, embedding, PRIMARY KEY (space, text))")

            def unknown(wanted: list[str]) -> list[str]:
                lookup = "SELECT embedding FROM texts WHERE space = ? AND text = ?"
                for text in wanted:
                    if row := cache.execute(lookup, (space, text)).fetchone():
                        self._known[text] = np.frombuffer(row[0], np.float32)
                return [text for text in wanted if text not in self._known]

            new = unknown(texts)
            for start in range(0, len(new), BATCH_SIZE):
                if len(new) > BATCH_SIZE:
                    report_progress("embedding names", start, len(new))
                if batch := unknown(new[start : start + BATCH_SIZE]):  # Another caller may be ahead on the same list.
                    vectors = self._embed(batch).astype(np.float32)
                    with cache:
                        rows = [(space, text, vector.tobytes()) for text, vector in zip(batch, vectors, strict=True)]
                        cache.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?)", rows)
                    unknown(batch)  # What was stored first holds for everyone.
