"""Untrained `locate` on the timed sentences of the Charades videos.

    python -m benchmarks.locate DATA STORAGE

It also asks about things that happen outdoors, to see whether a sentence that fits nowhere scores low.
"""

from statistics import median

from sklearn.metrics import roc_auc_score

from benchmarks.charades_moments import argument_parser, parse, perceived, print_scores, read_moments, score
from vidsg_aligner.locate import locate_sentence
from vidsg_core.schemas.locate import Span

ELSEWHERE = ["a surfer rides a wave", "a horse jumps over a fence", "a person shovels snow", "a train arrives"]


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    storage, folder = arguments.storage, arguments.data / "charades"
    truth = read_moments(folder / "moments.jsonl")
    records = {moment.video: perceived(storage, folder / moment.video) for moment in truth}

    def locate(video: str, sentence: str) -> list[Span]:
        return locate_sentence(records[video], sentence, parse(storage, [sentence])[0], span_count=1)

    found = {query: locate(*query) for query in {(moment.video, moment.sentence) for moment in truth}}
    whole = {query: [Span(start_s=0, end_s=records[query[0]].summary.duration_s, score=1)] for query in found}
    print_scores({"whole video": score(truth, whole), "`locate`": score(truth, found)})

    true = [spans[0].score for spans in found.values()]
    false = [locate(video, sentence)[0].score for video in records for sentence in ELSEWHERE]
    separation = roc_auc_score([1] * len(true) + [0] * len(false), true + false)
    print(f"\nMedian score: {median(true):.2f} for true sentences, {median(false):.2f} for outdoor ones")
    print(f"Area under the ROC curve: {separation:.2f}")


if __name__ == "__main__":
    main()
