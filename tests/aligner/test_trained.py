"""A locator trained on stored features, then used to locate and to align."""

import itertools
from dataclasses import replace

import pytest
import torch

from vidsg_aligner.align import align_captions
from vidsg_aligner.locate import locate_sentence
from vidsg_core.errors import InvalidInput
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.captions import Caption, ParsedCaption, PlacedSentence
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_platform.storage import Storage
from vidsg_trainer.fitting import CHECKPOINT_FILE
from vidsg_trainer.locator.assess import assess
from vidsg_trainer.locator.examples import LocatorVideo, video_examples
from vidsg_trainer.locator.train import train_locator
from vidsg_vision.locating.descriptions import FrameDescriptions
from vidsg_vision.locating.model import load_locator

OPTIONS = LocatorTrainingOptions(width=16, clips=12, window_s=12, epochs=2, warmup_epochs=1)


def sentence(text, **span):
    return PlacedSentence(text=text, triplets=[], **span)


def train(videos, folder):
    return train_locator(videos, OPTIONS, folder, ignore_progress, lambda _: None)


@pytest.fixture(scope="module")
def trained(film, tmp_path_factory):
    videos = []
    for name, before_s in itertools.product(["cat", "cup", "flower"], range(9)):
        record = film(("rocket", before_s), (name, 4), ("rocket", 8 - before_s))
        texts = {2 * second: ["there is a rocket"] for second in (0, 11)} | {2 * before_s + 2: [f"there is a {name}"]}
        FrameDescriptions(texts=texts).save(record)
        cue = Caption(text=f"a {name}", start_s=before_s, end_s=before_s + 4)
        videos.append(LocatorVideo(f"{name} at {before_s}", record, [sentence(f"a {name}")], [cue]))
    folder = ModelFolder(Storage(str(tmp_path_factory.mktemp("model"))), "locator")
    report = train(videos, folder)
    assert (report.training_videos, report.validation_videos, report.described_frames) == (25, 2, 81)
    assert not folder.exists(CHECKPOINT_FILE)
    return folder, report.assessment


def test_a_locator_that_is_no_better_answers_as_the_untrained_scores_do(film, trained):
    folder, assessment = trained
    assert (assessment.verdict, assessment.measure, assessment.held_out_videos) == ("no better", "overlap", 27)
    assert assessment.before > 80
    record, parsed = film(("cup", 9), ("cat", 9)), ParsedCaption(sentences=[sentence("a person sits down")])
    assert locate_sentence(record, "it sits", parsed, 3, folder) == locate_sentence(record, "it sits", parsed, 3)


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [([0.1, 0.2] * 5, "better"), ([0.3, -0.25] * 5, "no better"), ([0] * 10, "no better"), ([0.3], "too few to tell")],
)
def test_only_a_steady_gain_is_better(gains, verdict):
    assessment = assess([(0.5, 0.5 + gain) for gain in gains], "order", 3, keep_base=True)
    assert (assessment.verdict, assessment.keeps_base) == (verdict, verdict != "better")


@pytest.mark.parametrize("before_s", [0, 204])
def test_a_heavily_weighted_proposal_is_the_answer_on_the_videos_own_clock(film, trained, tmp_path, before_s):
    model, locator = replace(load_locator(trained[0]), weight=100), ModelFolder(Storage(str(tmp_path)), "forced")
    head = model.network.proposal_head
    for weights in head.parameters():
        weights.data.zero_()
    head.offsets.bias.data[:] = torch.tensor([0.75, 1 / 3] * OPTIONS.proposals).logit()  # 7 to 11 s of a window
    model.save(locator)

    record, parsed = film(("rocket", before_s + 7), ("cat", 5)), ParsedCaption(sentences=[sentence("a grey cat")])
    [placed] = align_captions(record, [Caption(text="")], [parsed], AlignmentOptions(), locator)
    [found] = locate_sentence(record, "a grey cat", parsed, 1, locator)
    assert (placed.start_s, placed.end_s) == (found.start_s, found.end_s) == (before_s + 7, before_s + 11)


def test_a_long_video_trains_on_a_window_that_holds_the_sentence(film):
    record = film(("rocket", 100), ("cat", 4), ("rocket", 100))
    video = LocatorVideo("long", record, [sentence("a cat", start_s=100, end_s=104), sentence("not placed")])
    [example] = video_examples(video, OPTIONS)
    assert (example.frame_scores > example.frame_scores.mean()).sum() in (4, 5)


@pytest.mark.parametrize(("length_s", "cause"), [(0.5, "two sampled frames"), (3, "video v has none")])
def test_pictures_and_undescribed_videos_are_refused(film, tmp_path, length_s, cause):
    with pytest.raises(InvalidInput, match=cause):
        train(
            [LocatorVideo("v", film(("cat", length_s)), [sentence("a cat")])], ModelFolder(Storage(str(tmp_path)), "m")
        )
