"""Synonyms and hypernyms from WordNet, through NLTK's reader."""

import io
import threading
import warnings
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from vidsg_core.errors import Unavailable
from vidsg_core.settings import EnvironmentSettings

# Further up, names such as "device" and "act" are true of nearly everything.
_MOST_STEPS_UP = {"n": 6, "v": 2}
_LEXICOGRAPHER_FILE_COUNT = 45
# The lexicographer files of what can be seen: animal, artifact, body, food, object, person, plant, substance.
_VISIBLE_FILES = ("5", "6", "8", "13", "17", "18", "20", "27")
_LOCK = threading.Lock()  # NLTK seeks in files that all threads share


class WordNetSettings(EnvironmentSettings):
    wordnet_path: Path = Field(Path("/usr/share/wordnet"), description="The folder with `index.noun`.")


def wordnet_names(word: str, part: Literal["n", "v"], folder: Path) -> list[str]:
    """The names of the noun's or verb's commonest sense, then those of its hypernyms, nearest first."""
    with _LOCK:
        reader = _reader(folder)
        senses = [lemma.synset() for lemma in reader.lemmas(word.replace(" ", "_"), part)[:1]]
        senses = [sense for sense in senses if part == "v" or sense.lexname() in _VISIBLE_FILES]
        names: list[str] = []
        for _ in range(_MOST_STEPS_UP[part]):
            # "Seat" is a name of buttocks too, but that is not what a vocabulary means by it.
            names += [name for one in senses for name in one.lemma_names() if one in reader.synsets(name, part)[:3]]
            senses = sorted({wider for sense in senses for wider in sense.hypernyms()})
    return [name.replace("_", " ").lower() for name in names]


@cache
def _reader(folder: Path) -> Any:
    import nltk.data  # slow to import, and only this mapping needs it
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class InstalledWordNet(WordNetCorpusReader):
        def open(self, file: str) -> Any:
            """Debian's package has no `lexnames`, so the lexicographer files go by their numbers."""
            if file == "lexnames":
                return io.StringIO("".join(f"{number} {number} 0\n" for number in range(_LEXICOGRAPHER_FILE_COUNT)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Only other languages need this map, for which NLTK wants its own copy of WordNet."""

    if not (folder / "index.noun").is_file():
        raise Unavailable(
            f"WordNet is not in {folder}. Install it (Debian and Ubuntu: `apt install wordnet-base`), "
            "or set VIDSG_WORDNET_PATH to the folder that has index.noun."
        )
    nltk.data.path.append(str(folder.resolve()))  # NLTK reads only from the folders listed there
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return InstalledWordNet(str(folder.resolve()), None)
