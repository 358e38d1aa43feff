"""Synonyms and hypernyms from WordNet's database files."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from vidsg_core.errors import Unavailable
from vidsg_core.settings import EnvironmentSettings

# Further up, names such as "device" and "act" are true of nearly everything.
_MOST_STEPS_UP = {"noun": 6, "verb": 2}
# The lexicographer files of what can be seen: animal, artifact, body, food, object, person, plant, substance.
_VISIBLE_FILES = (b"05", b"06", b"08", b"13", b"17", b"18", b"20", b"27")


class WordNetSettings(EnvironmentSettings):
    wordnet_path: Path = Field(Path("/usr/share/wordnet"), description="The folder with `index.noun`.")


class WordNet:
    def __init__(self, folder: Path, part: Literal["noun", "verb"]) -> None:
        try:
            index, self._data = ((folder / f"index.{part}").read_bytes(), (folder / f"data.{part}").read_bytes())
        except OSError as error:
            raise Unavailable(
                f"WordNet is not in {folder}. Install it (Debian and Ubuntu: `apt install wordnet-base`), "
                "or set VIDSG_WORDNET_PATH to the folder that has index.noun."
            ) from error
        self._part = part
        rows = (line.split() for line in index.splitlines() if not line.startswith(b" "))
        # A row is: lemma, part of speech, number of senses, ..., then the senses' offsets, commonest first.
        self._senses = {row[0].decode().replace("_", " "): row[-int(row[2]) :] for row in rows}

    def names_for(self, word: str) -> list[str]:
        """The names of the word's commonest sense, then those of its hypernyms, nearest first."""
        names: list[str] = []
        offset = self._commonest_sense(word)
        for _ in range(_MOST_STEPS_UP[self._part]):
            if offset is None:
                break
            fields = self._synset(offset)
            lemmas = [lemma.decode().replace("_", " ").lower() for lemma in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
            # "Seat" is a name of buttocks too, but that is not what a vocabulary means by it.
            names += [lemma for lemma in lemmas if offset in self._senses.get(lemma, [])[:3]]
            offset = fields[fields.index(b"@") + 1] if b"@" in fields else None
        return names

    def _commonest_sense(self, word: str) -> bytes | None:
        senses = self._senses.get(word, [])[:1]
        return next((one for one in senses if self._part == "verb" or self._synset(one)[1] in _VISIBLE_FILES), None)

    def _synset(self, offset: bytes) -> list[bytes]:
        """Offset, lexicographer file, part of speech, lemma count in hex, lemmas and their ids, pointers."""
        start = int(offset)
        return self._data[start : self._data.index(b"|", start)].split()


@cache
def load_wordnet(folder: Path, part: Literal["noun", "verb"]) -> WordNet:
    return WordNet(folder, part)
