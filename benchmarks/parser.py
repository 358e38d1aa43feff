"""The built-in parser on the text of Charades, against the actions that people timed in its videos.

    python -m benchmarks.parser CHARADES_LABELS_FOLDER [--split test] [--text script]

The truth is what the video shows, which is often more than the text says, so no parser can reach 100.
The baseline finds the classes' names, in any inflection, and pairs each verb with the next noun.
"""

import argparse
import csv
import re
import time
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from vidsg_core.schemas.captions import Sentence
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.english.nouns import singular
from vidsg_core.vocabulary.english.predicates import inflect, plain_verb
from vidsg_segmenter.grammar.reader import read_caption
from vidsg_segmenter.mapping.classes import Classes
from vidsg_segmenter.mapping.implied import implied_triplets

Action = tuple[str | None, str | None]  # verb class, object class

# Charades' verb classes are wider than their names.
OTHER_VERBS = {
    "take": "pick/grab/get/remove/pull",
    "put": "place/set",
    "watch": "look/read/stare",
    "tidy": "clean/sweep/fold",
    "awaken": "wake",
    "close": "shut",
    "throw": "toss",
    "work": "type/write",
}
MIN_GAP_S = 1.0


@dataclass
class Video:
    text: str
    start_s: dict[Action, float]  # when each action first begins


class Labels:
    def __init__(self, folder: Path) -> None:
        def table(name: str) -> dict[str, str]:
            lines = (folder / f"Charades_v1_{name}.txt").read_text(encoding="utf-8").splitlines()
            return dict(line.strip().split(" ", 1) for line in lines if line.strip())

        objects = {code: name for code, name in table("objectclasses").items() if name != "None"}
        verbs = table("verbclasses")
        self.actions: dict[str, Action] = {
            code: (verbs[pair.split()[1]], objects.get(pair.split()[0])) for code, pair in table("mapping").items()
        }
        self.verbs = {
            name: verb for verb in verbs.values() for name in f"{verb}/{OTHER_VERBS.get(verb, verb)}".split("/")
        }
        self.classes = Classes(
            Vocabulary(objects=list(objects.values()), predicates=[inflect(one) for one in verbs.values()])
        )

    def verb_class(self, word: str) -> str | None:
        return self.verbs.get(plain_verb(word) or "")


def read_videos(folder: Path, split: str, column: str, labels: Labels) -> list[Video]:
    videos = []
    with (folder / f"Charades_v1_{split}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            timed = sorted((one.split() for one in row["actions"].split(";") if one), key=lambda one: -float(one[1]))
            if timed:
                start_s = {labels.actions[code]: float(start) for code, start, _ in timed}
                videos.append(Video(row[column].split(";")[0] if column == "descriptions" else row[column], start_s))
    return videos


def keyword_actions(text: str, labels: Labels) -> set[Action]:
    actions: set[Action] = set()
    verb = None
    for word in re.findall("[a-z]+", text.lower()):
        if thing := labels.classes.objects.get(singular(word)):
            actions.add((verb, thing))
            verb = None
        elif labels.verb_class(word):
            verb = labels.verb_class(word)
            actions.add((verb, None))
    return actions


def parsed_actions(sentence: Sentence, labels: Labels, *, implied: bool) -> set[Action]:
    triplets = sentence.triplets + (implied_triplets(sentence.triplets) if implied else [])
    actions = {
        (labels.verb_class(predicate.partition(" ")[0]), labels.classes.object_class(thing or ""))
        for _, predicate, thing in triplets
    }
    return actions | {(verb, None) for verb, _ in actions}


def print_f1(name: str, found: list[set[Action]], videos: list[Video]) -> None:
    views = {
        "objects": lambda actions: {thing for _, thing in actions if thing},
        "verbs": lambda actions: {verb for verb, _ in actions if verb},
        "verb with object": lambda actions: {action for action in actions if all(action)},
    }
    cells = []
    for title, view in views.items():
        pairs = [(view(actions), view(video.start_s)) for actions, video in zip(found, videos, strict=True)]
        hits = sum(len(said & true) for said, true in pairs)
        said_count, true_count = (sum(len(pair[side]) for pair in pairs) for side in (0, 1))
        f1 = 200 * hits / (said_count + true_count)
        cells.append(f"{title} F1 {f1:.1f} (P {100 * hits / said_count:.1f}, R {100 * hits / true_count:.1f})")
    print(f"{name:<18}" + "   ".join(cells))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--split", choices=("train", "test"), default="test")
    arguments.add_argument("--text", choices=("script", "descriptions"), default="script")
    options = arguments.parse_args()
    labels = Labels(options.folder)
    videos = read_videos(options.folder, options.split, options.text, labels)

    started = time.process_time()
    readings = [read_caption(video.text) for video in videos]
    rate = len(videos) / (time.process_time() - started)
    print(f"{len(videos)} captions, {rate:.0f} a second of processor time")
    print_f1("keywords", [keyword_actions(video.text, labels) for video in videos], videos)
    for name, implied in (("parser", False), ("parser + implied", True)):
        found = [
            set().union(*(parsed_actions(one.sentence, labels, implied=implied) for one in read)) for read in readings
        ]
        print_f1(name, found, videos)

    # Pairs of sentences that are not simultaneous, by (reversed by the parser, right in its order).
    outcomes: Counter[tuple[bool, bool]] = Counter()
    for video, read in zip(videos, readings, strict=True):
        actions = [parsed_actions(one.sentence, labels, implied=False) & video.start_s.keys() for one in read]
        mentions = Counter(action for found in actions for action in found)
        timed, moment = [], 0
        for reading, found in zip(read, actions, strict=True):
            moment += not reading.sentence.simultaneous
            if starts_s := [video.start_s[action] for action in found if mentions[action] == 1]:
                timed.append((moment, reading.written_at, min(starts_s)))
        for (moment, written_at, start_s), (next_moment, next_written_at, next_start_s) in combinations(timed, 2):
            if moment != next_moment and abs(start_s - next_start_s) >= MIN_GAP_S:
                outcomes[written_at > next_written_at, start_s < next_start_s] += 1
    total, moved = outcomes.total(), outcomes[True, True] + outcomes[True, False]
    by_parser, by_text = (100 * (outcomes[False, True] + outcomes[True, right]) / total for right in (True, False))
    print(f"order of {total} pairs: parser {by_parser:.1f}, text order {by_text:.1f}")
    print(f"of the {moved} pairs that the parser reverses, {outcomes[True, True]} are reversed in the video")


if __name__ == "__main__":
    main()
