"""Captions into ordered sentences and triplets."""

from collections import Counter
from collections.abc import Sequence

from vidsg_segmenter.grammar.language import is_readable
from vidsg_segmenter.grammar.reader import read_caption
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.labels import Labeller, Matches, with_own_words
from vidsg_shared.progress import Progress
from vidsg_shared.schemas.captions import ParsedCaption, ParsedCaptions
from vidsg_shared.schemas.parsing import ParsingOptions
from vidsg_shared.schemas.vocabulary import Vocabulary
from vidsg_shared.storage import Storage


def parse_captions(
    texts: Sequence[str], vocabulary: Vocabulary | None, options: ParsingOptions, storage: Storage, progress: Progress
) -> ParsedCaptions:
    classes = Classes(vocabulary) if vocabulary else None
    names = classes.objects.keys() if classes else frozenset()
    label = Labeller(classes, Matches(), implied=options.implied) if classes else with_own_words
    captions = []
    for done, text in enumerate(texts):
        if done % 200 == 0:
            progress("parsing", done, len(texts))
        if is_readable(text):
            sentences = read_caption(text, names, coreference=options.coreference)
            captions.append(ParsedCaption(sentences=[label(one) for one in sentences]))
        else:
            captions.append(ParsedCaption(sentences=[], problem="Not English."))
    return ParsedCaptions(captions=captions, counts=Counter(captions=len(texts)))
