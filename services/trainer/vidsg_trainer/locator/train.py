"""Train a locator on stored features, from videos and their sentences, and assess it on videos that it did not see."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from vidsg_core.errors import InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.locate import LocatorTrainingOptions, LocatorTrainingReport
from vidsg_core.schemas.training import EpochFigures
from vidsg_trainer.fitting import CHECKPOINT_FILE, Checkpoint, fingerprint_of
from vidsg_trainer.locator.assess import LEAST_VIDEOS, assess, choose_measure, probes_of, score_video
from vidsg_trainer.locator.examples import Example, LocatorVideo, video_examples
from vidsg_trainer.locator.fit import Fitted, fit_locator
from vidsg_vision.backbones.words import embed_words
from vidsg_vision.locating.descriptions import FrameDescriptions

FOLDS = 3
# With this many usable videos in the validation split, they assess the final model, and there are no folds to train.
ENOUGH_VIDEOS = 50
MOST_VIDEOS = 200

Examples = tuple[LocatorVideo, list[Example]]


def train_locator(
    videos: Sequence[LocatorVideo],
    options: LocatorTrainingOptions,
    folder: ModelFolder,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> LocatorTrainingReport:
    by_video = _read_examples(videos, options, progress)
    random.Random(options.seed).shuffle(by_video)
    inputs = [(video.record.prefix, video.sentences, examples[0].descriptions) for video, examples in by_video]
    fitted = _fit(by_video, options, Checkpoint(folder, fingerprint_of([options, *inputs])), progress, on_epoch)

    measure, held_out = choose_measure([video for video, _ in by_video]), _validation_count(by_video, options)
    usable = [video for video, _ in by_video if probes_of(video, measure)]
    validating = [video for video, _ in by_video[:held_out] if probes_of(video, measure)]
    scores, folds = [], 0
    if len(validating) >= ENOUGH_VIDEOS:
        scores, folds = [score_video(each, fitted.locator, measure, progress) for each in validating[:MOST_VIDEOS]], 1
    elif len(contents := list(dict.fromkeys(video.record.prefix for video in usable))) >= LEAST_VIDEOS:
        folds = FOLDS
        for unseen in (set(contents[fold:MOST_VIDEOS:FOLDS]) for fold in range(FOLDS)):
            others = [each for each in by_video if each[0].record.prefix not in unseen]
            locator = _fit(others, options, None, progress, lambda _: None).locator
            scores += [score_video(each, locator, measure, progress) for each in usable if each.record.prefix in unseen]
    assessment = assess(scores, measure, folds, keep_base=options.keep_base)

    replace(fitted.locator, weight=0 if assessment.keeps_base else options.weight).save(folder)
    folder.delete(CHECKPOINT_FILE)
    return LocatorTrainingReport(
        training_videos=len(by_video) - held_out,
        validation_videos=held_out,
        sentences=sum(len(examples) for _, examples in by_video),
        described_frames=sum(
            len(FrameDescriptions.load(video.record, video.described_by).texts) for video, _ in by_video
        ),
        epochs=fitted.epochs,
        best_epoch=fitted.best_epoch,
        assessment=assessment,
    )


def _read_examples(
    videos: Sequence[LocatorVideo], options: LocatorTrainingOptions, progress: Progress
) -> list[Examples]:
    by_video = []
    for done, video in enumerate(videos):
        progress("reading features", done, len(videos))
        if examples := list(video_examples(video, options)):
            if options.needs_descriptions and not examples[0].descriptions:
                raise InvalidInput(f"EtC needs frame descriptions, and the video {video.id} has none.")
            by_video.append((video, examples))
    if not by_video:
        raise InvalidInput("A locator learns from captioned videos of two sampled frames or more, and there are none.")
    return by_video


def _validation_count(by_video: Sequence[Examples], options: LocatorTrainingOptions) -> int:
    return int(options.validation_share * len(by_video))


def _fit(
    by_video: Sequence[Examples],
    options: LocatorTrainingOptions,
    checkpoint: Checkpoint | None,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> Fitted:
    """The first videos choose the epoch, and the rest are trained on."""
    count = _validation_count(by_video, options)
    training = [example for _, examples in by_video[count:] for example in examples]
    validation = [example for _, examples in by_video[:count] for example in examples]
    return fit_locator(training, validation, options, embed_words, checkpoint, progress, on_epoch)
