"""EtC on the Charades videos and their untimed captions, with SmolVLM's descriptions, by cross-validation.

    python -m benchmarks.locator_training DATA STORAGE

Each video's timed sentences are located by a model that never saw that video.
"""

import json
import tempfile

from benchmarks.charades_moments import argument_parser, parse, perceived, print_scores, read_moments, score
from vidsg_aligner.align import align_captions
from vidsg_aligner.describe import describe_video
from vidsg_aligner.locate import locate_sentence
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.locate import DescribeOptions, LocatorTrainingOptions
from vidsg_platform.storage import Storage
from vidsg_trainer.locator.examples import LocatorVideo
from vidsg_trainer.locator.train import train_locator

FOLDS = 3
DESCRIBING = DescribeOptions(max_frames=10, max_tokens=24)
MODELS = {
    "CPL alone": LocatorTrainingOptions(mutual_weight=0, contrastive_weight=0),
    "CPL with EtC": LocatorTrainingOptions(),
}


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    storage, data = arguments.storage, arguments.data / "charades"
    videos = []
    for line in map(json.loads, (data / "captions.jsonl").read_text().splitlines()):
        record = perceived(storage, data / line["video"])
        with (data / line["video"]).open("rb") as file:
            describe_video(record, file, line["video"], DESCRIBING, ignore_progress)
        captions, parsed = [Caption(text=text) for text in line["captions"]], parse(storage, line["captions"])
        sentences = align_captions(record, captions, parsed, AlignmentOptions(method="whole"))
        videos.append(LocatorVideo(line["video"], record, sentences))

    truth, rows = read_moments(data / "moments.jsonl"), {}
    for name, options in MODELS.items():
        found = {}
        for fold in range(FOLDS):
            with tempfile.TemporaryDirectory() as directory:
                folder = ModelFolder(Storage(directory), "locator")
                others = [video for index, video in enumerate(videos) if index % FOLDS != fold]
                report = train_locator(others, options, folder, ignore_progress, lambda _: None)
                print(name, report.model_dump(exclude={"epochs"}), flush=True)
                for video in videos[fold::FOLDS]:
                    texts = list({moment.sentence for moment in truth if moment.video == video.id})
                    for text, parts in zip(texts, parse(storage, texts), strict=True):
                        found[video.id, text] = locate_sentence(video.record, text, parts, 1, folder)
        rows[name] = score(truth, found)
    print_scores(rows)


if __name__ == "__main__":
    main()
