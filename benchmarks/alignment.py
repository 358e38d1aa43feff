"""Each way of aligning, on a video's timed sentences given in their true order and without their times.

    python -m benchmarks.alignment DATA STORAGE

The last rows give each sentence as a timed caption instead, with both times moved by one random lead or lag.
"""

import random
from collections import defaultdict

from benchmarks.charades_moments import argument_parser, parse, perceived, read_moments, score
from vidsg_aligner.align import align_captions
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption, ParsedCaption, PlacedSentence, Sentence
from vidsg_trainer.evaluation.moments import TrueMoment
from vidsg_vision.features.record import FeatureRecord

UNTIMED = {
    "whole video": {"method": "whole"},
    "even split": {"method": "even"},
    "ADV, K-means": {"method": "adv"},
    "ADV, agglomerative": {"method": "adv", "adv": {"clustering": "agglomerative"}},
    "ADV, Gaussian mixture": {"method": "adv", "adv": {"clustering": "gaussian-mixture"}},
    "ADV, K-means, gap 0.2": {"method": "adv", "adv": {"gap": 0.2}},
    "ADV, K-means, beta 16": {"method": "adv", "adv": {"beta": 16}},
    "ordered posterior": {"method": "posterior"},
}
TIMED = {"moved times, as given": {"method": "whole"}, "moved times, refined": {"method": "posterior"}}
MOST_LAG_S = 4


def align(
    record: FeatureRecord, moments: list[TrueMoment], options: AlignmentOptions, timed: bool
) -> list[PlacedSentence]:
    sentences = [
        Sentence(text=moment.sentence, triplets=[triplet for part in parsed.sentences for triplet in part.triplets])
        for moment, parsed in zip(moments, parse(record.storage, [m.sentence for m in moments]), strict=True)
    ]
    captions, parses = [Caption(text="")], [ParsedCaption(sentences=sentences)]
    if timed:
        lags_s = [random.Random(moment.model_dump_json()).uniform(-MOST_LAG_S, MOST_LAG_S) for moment in moments]
        captions = [
            Caption(text="", start_s=moment.start_s + lag_s, end_s=moment.end_s + lag_s)
            for moment, lag_s in zip(moments, lags_s, strict=True)
        ]
        parses = [ParsedCaption(sentences=[sentence]) for sentence in sentences]
    return align_captions(record, captions, parses, options)


def mean_iou(pairs: list[tuple[TrueMoment, PlacedSentence]]) -> str:
    """Numbered, so that a repeated sentence has to find its own span. One that is not placed scores 0."""
    truth = [moment.model_copy(update={"sentence": str(number)}) for number, (moment, _) in enumerate(pairs)]
    found = {
        (moment.video, moment.sentence): [] if placed.start_s is None else [placed]
        for moment, (_, placed) in zip(truth, pairs, strict=True)
    }
    scores = score(truth, found).all
    return f"{scores.mean_iou:.1f} ± {scores.mean_iou_standard_error:.1f}"


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    folder = arguments.data / "charades"
    actions = [moment for moment in read_moments(folder / "moments.jsonl") if moment.kind == "action"]
    columns = {"sentences": read_moments(folder / "ordered_moments.jsonl"), "actions": actions}
    print("| mIoU |", *(f"{len(moments)} {name} |" for name, moments in columns.items()))
    print("|---|---|---|")
    for name, settings in (UNTIMED | TIMED).items():
        options, cells = AlignmentOptions.model_validate(settings), []
        for moments in columns.values():
            by_video = defaultdict(list)
            for moment in sorted(moments, key=lambda moment: moment.start_s):
                by_video[perceived(arguments.storage, folder / moment.video)].append(moment)
            pairs = []
            for record, ordered in by_video.items():
                pairs += zip(ordered, align(record, ordered, options, name in TIMED), strict=True)
            cells.append(f"{mean_iou(pairs)} |")
        print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()
