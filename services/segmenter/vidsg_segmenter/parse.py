"""Captions into ordered sentences and triplets."""

from collections import Counter
from collections.abc import Callable, Sequence, Set

from vidsg_core.progress import Progress
from vidsg_core.schemas.captions import ParsedCaption, ParsedCaptions, Sentence
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_platform.chat import LlmSettings
from vidsg_platform.llm import Llm
from vidsg_platform.storage import Storage
from vidsg_segmenter.grammar.language import is_readable
from vidsg_segmenter.grammar.reader import read_caption
from vidsg_segmenter.llm_reader import read_with_llm
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.labels import Labeller, Matches, unplaced_words, with_own_words
from vidsg_segmenter.mapping.matchers import match_by_embeddings, match_by_llm, match_by_wordnet

_CAPTIONS_PER_REPORT = 50
_NOT_ENGLISH = "The caption {caption!r} does not seem to be English, which is all that the built-in parser reads"
_WAY_OUT = ". To read other languages, configure an LLM with VIDSG_LLM_URL and VIDSG_LLM_MODEL."
_STATES_NOTHING = 'it does not say that something is done or is somewhere, as "A person holds a cup" does'
_LLM_FAILED = ", and the LLM gave no usable reply for it."


def parse_captions(
    texts: Sequence[str], vocabulary: Vocabulary | None, options: ParsingOptions, storage: Storage, progress: Progress
) -> ParsedCaptions:
    """One result for each text. A caption that gives no triplet gets a `problem`; a failing LLM server raises."""
    settings = LlmSettings()
    is_configured = bool(settings.llm_model or (settings.llm_url and not settings.llm_vision_model))
    parses_by_llm = options.parser == "llm" or (options.parser == "auto" and is_configured)
    maps_by_llm = options.mapping == "llm" and vocabulary is not None
    llm = Llm(settings, settings.llm_model, storage) if parses_by_llm or maps_by_llm else None
    classes = Classes(vocabulary) if vocabulary else None

    distinct = [text for text in dict.fromkeys(texts) if text.strip()]
    counts: Counter[str] = Counter()
    read: dict[str, list[Sentence] | None] = dict.fromkeys(distinct)
    if llm and parses_by_llm:
        replies = llm.map(lambda text: read_with_llm(text, llm, options), distinct, "parsing", progress)
        read = dict(zip(distinct, replies, strict=True))
        counts["llm_fallbacks"] = replies.count(None)
    remaining = [text for text in distinct if read[text] is None]
    read |= _read_built_in(remaining, classes.objects.keys() if classes else set(), options, progress)

    label: Callable[[Sentence], Sentence] = with_own_words
    if classes:
        sentences = [sentence for found in read.values() for sentence in found or []]
        label = Labeller(classes, _match(sentences, classes, options, llm, progress), implied=options.implied)
    parsed = {}
    for text, found in read.items():
        if found is None:
            problem = _NOT_ENGLISH.format(caption=text[:60]) + (_LLM_FAILED if parses_by_llm else _WAY_OUT)
            parsed[text] = ParsedCaption(sentences=[], problem=problem, unreadable=True)
        else:
            labelled = [label(sentence) for sentence in found]
            sentences = labelled if options.segment else [_whole(text, labelled)]
            parsed[text] = ParsedCaption(sentences=sentences, problem=_why_empty(text, sentences))
    captions = [parsed.get(text) or ParsedCaption(sentences=[]) for text in texts]
    return ParsedCaptions(captions=captions, counts={**_tally(captions), **counts, **(llm.counts if llm else {})})


def _read_built_in(
    texts: list[str], names: Set[str], options: ParsingOptions, progress: Progress
) -> dict[str, list[Sentence] | None]:
    read: dict[str, list[Sentence] | None] = dict.fromkeys(texts)
    for done, text in enumerate(texts):
        if done % _CAPTIONS_PER_REPORT == 0:
            progress("parsing", done, len(texts))
        if is_readable(text):
            read[text] = [one.sentence for one in read_caption(text, names, coreference=options.coreference)]
    return read


def _match(
    sentences: list[Sentence], classes: Classes, options: ParsingOptions, llm: Llm | None, progress: Progress
) -> Matches:
    if options.mapping == "lexicon":
        return Matches()
    nouns, predicates = unplaced_words(sentences, classes)
    if llm and options.mapping == "llm":
        return match_by_llm(nouns, predicates, classes, llm, progress)
    match = match_by_wordnet if options.mapping == "wordnet" else match_by_embeddings
    return match(nouns, predicates, classes)


def _why_empty(text: str, sentences: list[Sentence]) -> str | None:
    if any(sentence.triplets for sentence in sentences):
        return None
    unmapped = ", ".join(dict.fromkeys(word for sentence in sentences for word in sentence.unmapped))
    cause = f"the vocabulary lacks its words ({unmapped[:200]})" if unmapped else _STATES_NOTHING
    return f"The caption {text[:60]!r} gives no triplet: {cause}."


def _whole(text: str, sentences: list[Sentence]) -> Sentence:
    return Sentence(
        text=text.strip(),
        triplets=list(dict.fromkeys(triplet for sentence in sentences for triplet in sentence.triplets)),
        unmapped=list(dict.fromkeys(word for sentence in sentences for word in sentence.unmapped)),
    )


def _tally(captions: list[ParsedCaption]) -> dict[str, int]:
    sentences = [sentence for caption in captions for sentence in caption.sentences]
    return {
        "captions": len(captions),
        "unreadable_captions": sum(caption.unreadable for caption in captions),
        "captions_without_triplets": sum(caption.problem is not None for caption in captions),
        "sentences": len(sentences),
        "triplets": sum(len(sentence.triplets) for sentence in sentences),
    }
