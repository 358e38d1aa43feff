"""Whether the built-in parser can read a text at all."""

import re

from vidsg_core.vocabulary.english.nouns import singular
from vidsg_segmenter.grammar.lexicon import CLOSED, WORDS, is_english, respell
from vidsg_segmenter.grammar.tokens import plain_text

_WORD = re.compile(r"[^\W\d_]+")


def is_readable(text: str) -> bool:
    """English, however rare or misspelt its nouns, has more English words than not."""
    words = [word for word in _WORD.findall(plain_text(text).lower()) if len(word) > 1 or not word.isascii()]
    english = foreign = 0.0
    for word in words:
        if word in WORDS["foreign"]:
            foreign += 1.5
        elif word in CLOSED:
            english += 1.5
        elif is_english(singular(respell(word)[0])) or is_english(word):
            english += 1
        else:
            foreign += 0.75 if word.isascii() else 1.5
    return english >= foreign
