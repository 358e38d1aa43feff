"""What a video's captions, labels and corrections say of each verb, and the verbs that this gives to learn."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from vidsg_core.events import events_of
from vidsg_core.schemas.captions import Triplet
from vidsg_core.schemas.vocabulary import UNNAMED_FAMILY, names_of
from vidsg_core.vocabulary.activities import activities
from vidsg_core.vocabulary.english.predicates import is_verbal, standard_predicate
from vidsg_core.vocabulary.knowledge import knowledge
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_vision.actions.lessons import Verb
from vidsg_vision.actions.model import subject_name
from vidsg_vision.actions.spelling import PREPOSITIONS, stands_alone, verb_of
from vidsg_vision.scoring.prior import is_negative, is_reversible

MOST_VERBS = 200
MOST_THINGS = 8  # for each verb
MOST_PHRASES = 600
SHORT_CLIP_S = 12.0  # In a clip this short, a caption of one sentence and no times is about all of it.
OWN_WORDING_SHARE = 0.2  # Where fewer of its captions use general knowledge's word, a verb is stated in theirs.
ALONE_SHARE = 0.2  # of a verb's mentions that name no thing, from which it may be stated with none


class Mention(NamedTuple):
    verb: str
    wording: str
    subject: str
    thing: str | None
    start_s: float
    end_s: float
    is_placed: bool = False  # by the aligner, and so only roughly


def mentions_of(video: TrainingVideo) -> list[Mention]:
    duration_s = video.record.summary.duration_s
    if video.boxes_are_true:
        events = events_of(video.load_frames(), video.record.fps, duration_s)
        return [
            mention
            for each in events
            for mention in _mention(
                Triplet(each.subject_label, each.predicate, each.object_label), each.start_s, each.end_s
            )
        ]
    turns = Counter(sentence.caption_index for sentence in video.sentences if not sentence.simultaneous)
    mentions = []
    for sentence in video.sentences:
        if sentence.start_s is not None and sentence.end_s is not None:
            is_whole = duration_s <= SHORT_CLIP_S and turns[sentence.caption_index] <= 1 and not sentence.is_timed
            span_s = (0, duration_s) if is_whole else (sentence.start_s, sentence.end_s)
            said = (mention for triplet in sentence.triplets for mention in _mention(triplet, *span_s))
            mentions += [mention._replace(is_placed=not sentence.is_timed) for mention in said]
    return mentions


def denials_of(video: TrainingVideo, verbs: Collection[str]) -> list[Mention]:
    """What is known not to happen, of the captions' `verbs` and of general knowledge's."""
    denials = [mention for triplet, *span_s in video.denied for mention in _mention(triplet, *span_s)]
    for text in video.absent:
        words = names_of(text)[0].removeprefix("a ").removeprefix("person ").split()
        # In "picking up the cup", the verb is the longest beginning that is one.
        beginnings = (verb_of(" ".join(words[:count])) for count in range(min(len(words), 3), 0, -1))
        if verb := next((verb for verb in beginnings if verb in verbs or verb in activities().predicates), None):
            name = knowledge().first_name_of.get(words[-1]) if len(words) > len(verb.split()) else None
            denials.append(Mention(verb, verb, "person", name, 0, float("inf")))
    return denials


def _mention(triplet: Triplet, start_s: float, end_s: float) -> Iterator[Mention]:
    subject, predicate, thing = triplet
    wording = standard_predicate(names_of(predicate)[0])
    known = activities()
    if verb_of(wording) in known.incidental and verb_of(wording) not in known.predicates:
        return  # "using" or "wearing" is no action
    if is_verbal(wording) and not is_negative(wording) and not is_reversible(wording, UNNAMED_FAMILY):
        name = thing and names_of(thing)[0]
        name = name and knowledge().first_name_of.get(name, name)
        yield Mention(verb_of(wording), wording, subject_name(subject), name, start_s, end_s)


def verbs_of(mentions: Sequence[Sequence[Mention]]) -> tuple[list[Verb], dict[str, list[str]]]:
    """From each video's mentions: the commonest verbs, and the wordings of each. Everything counts videos."""
    videos = Counter(verb for own in mentions for verb in sorted({each.verb for each in own}))
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    for own in mentions:
        for verb, wording in sorted({(each.verb, each.wording) for each in own}):
            wordings[verb][wording] += 1
    labels = {
        verb: verb if wordings[verb][verb] >= OWN_WORDING_SHARE * count else wordings[verb].most_common(1)[0][0]
        for verb, count in videos.most_common(MOST_VERBS)
    }
    things: dict[str, Counter[str | None]] = defaultdict(Counter)
    for own in mentions:
        said = (each for each in own if each.verb in labels)
        for verb, thing in dict.fromkeys((each.verb, _object_of(each, labels[each.verb])) for each in said):
            things[verb][thing] += 1
    named = Counter({(verb, thing): count for verb in labels for thing, count in things[verb].most_common(MOST_THINGS)})
    kept = dict(named.most_common(MOST_PHRASES))
    verbs = []
    for verb, label in labels.items():
        count = videos[verb]
        shares = {thing: said / count for thing, said in things[verb].items() if thing and (verb, thing) in kept}
        is_alone = stands_alone(verb) or things[verb][None] >= ALONE_SHARE * count or not shares
        verbs.append(Verb(name=verb, label=label, things=shares, stands_alone=is_alone, videos=count))
    return verbs, {verb: [wording for wording, _ in wordings[verb].most_common()] for verb in labels}


def _object_of(mention: Mention, label: str) -> str | None:
    """A road that is run on is no object of "running"."""
    ends_in_preposition = (wording.split()[-1] in PREPOSITIONS for wording in (mention.wording, label))
    return mention.thing if len(set(ends_in_preposition)) == 1 else None


def with_denied(verbs: list[Verb], denials: Sequence[Mention]) -> list[Verb]:
    """Adds those that are only ever denied, and notes for each which things it was denied of."""
    by_name = {verb.name: verb for verb in verbs}
    for denial in denials:
        fresh = Verb(name=denial.verb, label=denial.verb, things={}, stands_alone=False, videos=0, weight=0)
        verb = by_name.setdefault(denial.verb, fresh)
        verb.denied_of = list(dict.fromkeys([*verb.denied_of, denial.thing]))
    return list(by_name.values())
