"""Find a known clip at minute 50 of an hour, and time queries against encoding their text.

    python -m benchmarks.long_search DATA STORAGE

The hour is spliced from stored features, not perceived: the Charades videos over and over, in a seeded order.
"""

import random
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.charades_moments import argument_parser, parse, perceived
from vidsg_aligner.locate import locate_sentence
from vidsg_platform.storage import Storage
from vidsg_testing.splicing import splice
from vidsg_vision.backbones.encoder import embed_sentences
from vidsg_vision.features.record import FeatureRecord

KNOWN_CLIPS = {
    "sam2_04_coffee.mp4": "a person pours coffee into a mug",
    "sam2_05_default_juggle.mp4": "a man juggles a football",
    "sam2_02_cups.mp4": "hands shuffle upturned cups on a table",
}
TIMED = ["a person opens a door", "a person is holding a cup", "a person opens a door, then drinks from a cup"]


def median_ms(work: Callable[[], object]) -> float:
    times_ms = []
    for _ in range(7):
        started = time.perf_counter()
        work()
        times_ms.append(1000 * (time.perf_counter() - started))
    return median(times_ms)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    storage = arguments.storage
    others = [perceived(storage, path) for path in sorted((arguments.data / "charades" / "videos").iterdir())]
    minute = round(60 * others[0].fps)
    shots: list[tuple[FeatureRecord, int]] = []
    for source in random.Random(0).choices(others, k=200):
        shots += [(source, frame) for frame in range(source.summary.frame_count)]
    planted = {}
    for index, (name, sentence) in enumerate(KNOWN_CLIPS.items()):
        clip, first = perceived(storage, arguments.data / "clips" / name), (50 - 15 * index) * minute
        shots[first : first + clip.summary.frame_count] = [(clip, frame) for frame in range(clip.summary.frame_count)]
        planted[sentence] = first / clip.fps, (first + clip.summary.frame_count) / clip.fps

    with tempfile.TemporaryDirectory() as directory:
        spliced = Storage(directory)
        lengths = {"30 s": minute // 2, "6 min": 6 * minute, "1 h": 60 * minute}
        records = {name: splice(spliced, str(count), shots[:count]) for name, count in lengths.items()}
        for sentence, truth in planted.items():
            best, second = locate_sentence(records["1 h"], sentence, parse(storage, [sentence])[0], 2)
            print(f"{sentence!r} is at {truth}. Found {best!r}, then {second!r}")

        print("\n| query | video | ms | times encoding its text | peak MB |\n|---|---|---|---|---|")
        for sentence, parsed in zip(TIMED, parse(storage, TIMED), strict=True):
            texts = [part.text for part in parsed.sentences]
            for name, record in records.items():
                query = partial(locate_sentence, record, sentence, parsed)
                query_ms, text_ms = median_ms(query), median_ms(partial(embed_sentences, texts))
                tracemalloc.start()
                query()
                peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                print(f"| {sentence} | {name} | {query_ms:.0f} | {query_ms / text_ms:.1f} | {peak_mb:.0f} |")


if __name__ == "__main__":
    main()
