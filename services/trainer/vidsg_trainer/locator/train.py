"""Train a locator on stored features, from videos and their sentences."""

import random
from collections.abc import Callable, Sequence

from vidsg_core.errors import InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.progress import Progress
from vidsg_core.schemas.locate import LocatorTrainingOptions, LocatorTrainingReport
from vidsg_core.schemas.training import EpochFigures
from vidsg_trainer.locator.examples import LocatorVideo, video_examples
from vidsg_trainer.locator.fit import CHECKPOINT_FILE, fit_locator
from vidsg_vision.backbones.words import embed_words
from vidsg_vision.locating.descriptions import FrameDescriptions


def train_locator(
    videos: Sequence[LocatorVideo],
    options: LocatorTrainingOptions,
    folder: ModelFolder,
    progress: Progress,
    on_epoch: Callable[[EpochFigures], None],
) -> LocatorTrainingReport:
    by_video = []
    described_frames = 0
    for done, video in enumerate(videos, start=1):
        if examples := list(video_examples(video, options)):
            if options.needs_descriptions and not examples[0].descriptions:
                raise InvalidInput(f"EtC needs frame descriptions, and the video {video.id} has none.")
            by_video.append(examples)
            described_frames += len(FrameDescriptions.load(video.record).texts)
        progress("reading features", done, len(videos))
    if not by_video:
        raise InvalidInput("A locator learns from captioned videos of two sampled frames or more, and there are none.")

    random.Random(options.seed).shuffle(by_video)
    held_out = int(options.validation_share * len(by_video))
    training = [example for examples in by_video[held_out:] for example in examples]
    validation = [example for examples in by_video[:held_out] for example in examples]
    fitted = fit_locator(training, validation, options, embed_words, folder, progress, on_epoch)
    fitted.locator.save(folder)
    folder.delete(CHECKPOINT_FILE)
    return LocatorTrainingReport(
        training_videos=len(by_video) - held_out,
        validation_videos=held_out,
        sentences=len(training) + len(validation),
        described_frames=described_frames,
        epochs=fitted.epochs,
        best_epoch=fitted.best_epoch,
    )
