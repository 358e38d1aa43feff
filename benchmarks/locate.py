"""Untrained `locate` on the timed sentences of the Charades videos.

    python -m benchmarks.locate DATA STORAGE

It also asks each video about everyday actions that are not marked in it, to see how often those are found. The design
was chosen on every third video, so the others are shown apart.
"""

import random
from statistics import fmean

from benchmarks.charades_moments import argument_parser, parse, perceived, print_scores, read_moments, score
from vidsg_aligner.locate import locate_sentence
from vidsg_core.schemas.locate import FOUND_SCORE, Span

UNMARKED_PER_VIDEO = 10  # drawn from the actions that are marked in other videos
EVERYDAY = [
    f"a person {action}"
    for action in (
        *("falls down", "runs", "jumps", "dances", "brushes their teeth", "climbs a ladder", "plays a guitar"),
        *("irons a shirt", "waves", "cuts vegetables", "pets a dog", "rides a bicycle", "waters a plant"),
        *("does push-ups", "washes their hands"),
    )
]  # Charades has no class for most of these, and they are asked of every video.


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    storage, folder = arguments.storage, arguments.data / "charades"
    truth = read_moments(folder / "moments.jsonl")
    records = {video: perceived(storage, folder / video) for video in sorted({moment.video for moment in truth})}

    def locate(video: str, sentence: str) -> list[Span]:
        return locate_sentence(records[video], sentence, parse(storage, [sentence])[0], span_count=1)

    found = {query: locate(*query) for query in sorted({(moment.video, moment.sentence) for moment in truth})}
    whole = {query: [Span(start_s=0, end_s=records[query[0]].summary.duration_s, score=1)] for query in found}
    print_scores({"whole video": score(truth, whole), "`locate`": score(truth, found)})

    marked = {(moment.video, moment.sentence) for moment in truth if moment.kind == "action"}
    actions, unmarked = sorted({sentence for _, sentence in marked}), set()
    for video in records:
        others = [(video, action) for action in actions if (video, action) not in marked]
        unmarked |= set(random.Random(video).sample(others, UNMARKED_PER_VIDEO))
    everyday = {(video, action) for video in records for action in EVERYDAY}
    found |= {query: locate(*query) for query in sorted(unmarked | everyday)}
    design_videos = set(list(records)[::3])
    print("\n| videos | mIoU | marked actions found | unmarked ones | other everyday ones |\n|---|---|---|---|---|")
    for name, videos in {"every third": design_videos, "the others": records.keys() - design_videos}.items():
        shares = (
            100 * fmean(found[query][0].score >= FOUND_SCORE for query in queries if query[0] in videos)
            for queries in (marked, unmarked, everyday)
        )
        mean_iou = score([moment for moment in truth if moment.video in videos], found).all.mean_iou
        print(f"| {name} | {mean_iou:.1f} |", *(f"{share:.0f} |" for share in shares))


if __name__ == "__main__":
    main()
