"""EtC on the Charades videos and their untimed captions, by cross-validation.

    python -m benchmarks.locator_training DATA STORAGE [--describe]

Each video's timed sentences are located by a model that never saw that video.
"""

from collections import defaultdict
from dataclasses import replace

from benchmarks.charades_moments import argument_parser, parse, perceived, print_scores, read_moments, score
from benchmarks.graphs import read_captions
from vidsg_aligner.align import align_captions
from vidsg_aligner.describe import describe_video, writer_name
from vidsg_aligner.locate import locate_sentence
from vidsg_core.memory_store import MemoryStore
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.locate import DescribeOptions, LocatorTrainingOptions
from vidsg_trainer.locator.examples import LocatorVideo
from vidsg_trainer.locator.train import train_locator
from vidsg_vision.locating.model import load_locator

FOLDS = 3
DESCRIBING = DescribeOptions(max_frames=10, max_tokens=24)
WITHOUT_DESCRIPTIONS = {"mutual_weight": 0, "match_descriptions": False}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--describe", action="store_true", help="have SmolVLM describe frames, as full EtC needs")
    arguments = parser.parse_args()
    storage, data = arguments.storage, arguments.data / "charades"
    videos = []
    for path, texts in read_captions(data / "captions.jsonl").items():
        record, captions = perceived(storage, path), [Caption(text=text) for text in texts]
        if arguments.describe:
            with path.open("rb") as file:
                describe_video(record, file, path.name, DESCRIBING, ignore_progress)
        sentences = align_captions(record, captions, parse(storage, texts), AlignmentOptions(method="whole"))
        writer = writer_name(DESCRIBING) if arguments.describe else ""
        videos.append(LocatorVideo(str(path.relative_to(data)), record, sentences, captions, writer))

    truth, found = read_moments(data / "moments.jsonl"), defaultdict(dict)
    options = LocatorTrainingOptions(**{} if arguments.describe else WITHOUT_DESCRIPTIONS)
    for fold in range(FOLDS):
        trained, forced = (ModelFolder(MemoryStore(), "locator") for _ in range(2))
        others = [video for index, video in enumerate(videos) if index % FOLDS != fold]
        report = train_locator(others, options, trained, ignore_progress, lambda _: None)
        print(f"Fold {fold + 1}: {report.assessment.summary}", flush=True)
        replace(load_locator(trained), weight=options.weight).save(forced)
        for video in videos[fold::FOLDS]:
            texts = list({moment.sentence for moment in truth if moment.video == video.id})
            for text, parts in zip(texts, parse(storage, texts), strict=True):
                for name, folder in {"untrained": None, "trained": trained, "with keep_base=false": forced}.items():
                    found[name][video.id, text] = locate_sentence(video.record, text, parts, 1, folder)
    print_scores({name: score(truth, spans) for name, spans in found.items()})


if __name__ == "__main__":
    main()
