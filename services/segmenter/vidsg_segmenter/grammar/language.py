"""Whether the built-in parser can read a text at all."""

import re

from vidsg_segmenter.grammar.lexicon import CLOSED, is_english, respell
from vidsg_shared.vocabulary.english.nouns import singular

_WORD = re.compile(r"[^\W\d_]+")
# Frequent in other European languages, and in English dictionaries only by accident.
_FOREIGN = frozenset(
    ["el", "la", "los", "las", "un", "una", "uno", "del", "en", "con", "por", "para", "se", "es", "y", "le", "les", "une", "des", "du", "de", "et", "est", "dans", "sur", "avec", "il", "elle", "der", "die", "das", "ein", "eine", "einen", "einem", "und", "ist", "mit", "auf", "im", "den", "dem", "het", "een", "op", "van", "um", "uma", "na", "em", "com", "di", "che", "su", "och", "på", "ett", "er", "og", "det"]
)


def is_readable(text: str) -> bool:
    """English, however rare or misspelt its nouns, has more English words than not."""
    words = [word for word in _WORD.findall(text.lower()) if len(word) > 1 or not word.isascii()]
    english = foreign = 0.0
    for word in words:
        if word in _FOREIGN:
            foreign += 1.5
        elif word in CLOSED:
            english += 1.5
        elif is_english(singular(respell(word)[0])) or is_english(word):
            english += 1
        else:
            foreign += 0.75 if word.isascii() else 1.5
    return english >= foreign
