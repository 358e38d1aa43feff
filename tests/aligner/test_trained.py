"""A locator trained on stored features, then used to locate and to align."""

import itertools

import pytest

from vidsg_aligner.align import align_captions
from vidsg_aligner.locate import locate_sentence
from vidsg_shared.errors import InvalidInput
from vidsg_shared.locator.descriptions import FrameDescriptions
from vidsg_shared.models import ModelFolder
from vidsg_shared.progress import ignore_progress
from vidsg_shared.schemas.alignment import AlignmentOptions
from vidsg_shared.schemas.captions import Caption, ParsedCaption, PlacedSentence
from vidsg_shared.schemas.locate import LocatorTrainingOptions
from vidsg_shared.storage import Storage
from vidsg_trainer.locator.examples import LocatorVideo, video_examples
from vidsg_trainer.locator.train import train_locator

OPTIONS = LocatorTrainingOptions(
    base="mil",
    width=32,
    clips=12,
    window_s=12,
    epochs=15,
    warmup_epochs=2,
    learning_rate=0.01,
    batch_size=8,
    warmup_steps=5,
)


def sentence(text, **span):
    return PlacedSentence(text=text, triplets=[], **span)


def train(videos, folder):
    return train_locator(videos, OPTIONS, folder, ignore_progress, lambda _: None)


@pytest.fixture(scope="module")
def locator(film, tmp_path_factory):
    videos = []
    for shots in itertools.permutations(["cat", "cup", "motorcycle", "rocket"], 3):
        record = film(*((name, 2) for name in shots))
        FrameDescriptions(texts={4 * place: [f"there is a {name}"] for place, name in enumerate(shots)}).save(record)
        videos.append(LocatorVideo("-".join(shots), record, [sentence(f"a {name}") for name in shots]))
    folder = ModelFolder(Storage(str(tmp_path_factory.mktemp("model"))), "locator")
    report = train(videos, folder)
    assert (report.training_videos, report.validation_videos, report.described_frames) == (22, 2, 72)
    return folder


@pytest.mark.parametrize("before_s", [4, 200])
def test_it_locates_and_aligns_in_short_and_long_video(film, locator, before_s):
    record = film(("rocket", before_s), ("cat", 4), ("cup", 4))
    parsed = ParsedCaption(sentences=[sentence("a cat"), sentence("a cup")])
    placed = align_captions(record, [Caption(text="")], [parsed], AlignmentOptions(), locator)
    found = locate_sentence(record, "a cat", ParsedCaption(sentences=[]), 2, locator)
    middles_s = [(span.start_s + span.end_s) / 2 - before_s for span in (found[0], *placed)]
    assert middles_s == pytest.approx([2, 2, 6], abs=1.9)
    assert found == locate_sentence(record, "a cat", ParsedCaption(sentences=[]), 2, locator)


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
