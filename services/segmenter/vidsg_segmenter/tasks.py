"""The segmenter's steps of a job."""

from collections.abc import Sequence
from itertools import islice

from vidsg_core.errors import InvalidInput
from vidsg_core.schemas.api.work import ParseRequest, ParseResult
from vidsg_core.schemas.captions import ParsedCaption
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_platform.db.videos import captions_of
from vidsg_platform.jobs.run import PARSED, ParsedVideo, Run
from vidsg_platform.jobs.steps import EvaluateWork, ParseVideosWork, resolve_vocabulary
from vidsg_segmenter import evaluation
from vidsg_segmenter.parse import parse_captions

_MOST_NOTES = 20


def parse_texts(run: Run, request: ParseRequest) -> None:
    vocabulary = resolve_vocabulary(request.vocabulary)
    parsed = parse_captions(request.captions, vocabulary, request.parsing, run.storage, run.progress)
    run.counts |= parsed.counts
    run.result = ParseResult(captions=parsed.captions, counts=parsed.counts).model_dump(mode="json")


def parse_videos(run: Run, request: ParseVideosWork) -> None:
    captions = {video.id: captions_of(video) for video in run.videos()}
    texts = [caption.text for own in captions.values() for caption in own]
    parsed = parse_captions(texts, resolve_vocabulary(request.vocabulary), request.parsing, run.storage, run.progress)
    run.counts |= parsed.counts

    problems = list(dict.fromkeys(caption.problem for caption in parsed.captions if caption.problem))
    run.notes += problems[:_MOST_NOTES]
    if len(problems) > _MOST_NOTES:
        run.notes.append(
            f"{len(problems) - _MOST_NOTES} more captions give no triplet; each video's labels name its own."
        )

    has_triplets = any(sentence.triplets for caption in parsed.captions for sentence in caption.sentences)
    if request.needs_triplets and not has_triplets:
        raise InvalidInput(_why_no_label(problems))

    remaining = iter(parsed.captions)
    run.save_parsed_videos(
        PARSED,
        {id: ParsedVideo(captions=own, parsed=list(islice(remaining, len(own)))) for id, own in captions.items()},
    )


def evaluate_events(run: Run, work: EvaluateWork) -> None:
    """Leaves graphs and moments, which need no parsing, to the next step."""

    def parse(texts: Sequence[str]) -> list[ParsedCaption]:
        options = ParsingOptions(implied=False)
        return parse_captions(texts, resolve_vocabulary(work.vocabulary), options, run.storage, run.progress).captions

    with run.storage.open(run.scratch_key("truth")) as true, run.storage.open(run.scratch_key("predictions")) as stated:
        files = evaluation.EventFile(true, work.truth_name), evaluation.EventFile(stated, work.predictions_name)
        if evaluation.is_about_events(*files):
            run.result = evaluation.evaluate_events(*files, parse).model_dump(mode="json")


def _why_no_label(problems: list[str]) -> str:
    return (
        f"The captions yield no label. {' '.join(problems[:3])}" if problems else "There is no caption to learn from."
    )
