"""Grounding and training on rendered videos, with the real networks."""

import io
import uuid
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from vidsg_aligner.align import split_overlaps
from vidsg_core import boxes
from vidsg_core.errors import InvalidInput
from vidsg_core.models import MODEL_FILES, ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.captions import PlacedSentence
from vidsg_core.schemas.graphs import FrameGraph, SceneObject
from vidsg_core.schemas.training import GraphTrainingOptions, GroundingOptions
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_grounder.ground import ground_video
from vidsg_grounder.negatives import negative_labels
from vidsg_testing import rendered
from vidsg_testing.scenes import perceived, predicted, triplets
from vidsg_trainer.graph.examples import ClipStore
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_trainer.graph_model import train_graph_model
from vidsg_vision.graphs.model import load_graph_model

VOCABULARY = rendered.VOCABULARY
VIDEO_COUNT = 5


def sentences_of(truth):
    """A sentence for each frame in which something moves, as a perfect aligner would place them."""
    return [
        PlacedSentence(text="", triplets=triplets(frame), start_s=frame.time_s, end_s=frame.time_s + 0.5)
        for frame in truth
        if frame.relations[0].predicate in rendered.MOTIONS
    ]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Each video's record and true frames."""
    captioned, truth = rendered.render(tmp_path_factory.mktemp("rendered"), range(VIDEO_COUNT))
    return [(perceived(path), [frame for frame in truth if frame.video == path.name]) for path in captioned]


@pytest.fixture(scope="module")
def videos(scenes):
    placed = [(record, sentences_of(truth)) for record, truth in scenes]
    return [
        TrainingVideo(
            record.prefix, record, sentences, ground_video(record, sentences, None, GroundingOptions()).frames.copy
        )
        for record, sentences in placed
    ]


@pytest.fixture
def new_folder(scenes):
    return lambda: ModelFolder(scenes[0][0].storage, f"models/{uuid.uuid4().hex}")


def train(videos, folder, vocabulary=VOCABULARY, *, base=None, on_epoch=lambda figures: None, **options):
    settings = GraphTrainingOptions(**{"width": 32, "epochs": 3, "clips_per_step": 2, "actions": False} | options)
    return train_graph_model(videos, vocabulary, settings, folder, base, ignore_progress, on_epoch)


def motions_right(scenes, model):
    right = []
    for record, truth in scenes:
        for frame, true in zip(predicted(record, min_score=0, model=model), truth, strict=True):
            subject, motion, thing = triplets(true)[0]
            guesses = [
                each[1] for each in triplets(frame) if each[::2] == (subject, thing) and each[1] in rendered.MOTIONS
            ]
            right += [guesses[:1] == [motion]] if motion in rendered.MOTIONS else []
    return np.mean(right)


def test_pseudo_labels_land_on_the_true_boxes(scenes, videos):
    overlaps = []
    for (_, truth), video in zip(scenes, videos, strict=True):
        labelled = {frame.time_s: frame for frame in video.load_frames()}
        assert set(labelled) <= {sentence.start_s for sentence in video.sentences}
        for sentence in video.sentences:
            found = (
                {thing.label: thing.box for thing in labelled[sentence.start_s].objects}
                if sentence.start_s in labelled
                else {}
            )
            true = truth[round(sentence.start_s * rendered.FPS)].objects
            overlaps.append(
                min(boxes.iou(np.array(each.box), np.array(found.get(each.label, [0] * 4))) for each in true)
            )
    assert np.mean(np.array(overlaps) > 0.5) > 0.8


def test_what_has_no_box_is_an_action_and_its_words_join_the_general_ones(scenes, new_folder):
    record, folder = scenes[0][0], new_folder()
    said = [("person", "grooming", "giraffe"), ("person", "pirouetting", None)]
    sentences = [PlacedSentence(text="", triplets=said, start_s=0, end_s=2)]
    frames = ground_video(record, sentences, None, GroundingOptions()).frames
    assert [frame.time_s for frame in frames] == [0, 0.5, 1, 1.5]
    for frame in frames:
        [person] = frame.objects
        assert [(person.label, each.predicate, each.object_label) for each in frame.actions] == said
    report = train([TrainingVideo("a", record, sentences, frames.copy)], folder, None, actions=True)
    assert report.unfound_objects == {"giraffe": 1}
    predicates = set(load_graph_model(folder, None).vocabulary.family_of)
    assert predicates == {*builtin_vocabulary("general").family_of, "grooming", "pirouetting"}


def test_captions_that_state_nothing_are_refused(scenes, new_folder):
    sentences = [PlacedSentence(text="", triplets=[], unmapped=["elephant"])]
    with pytest.raises(InvalidInput, match=r"no label.*'elephant'"):
        train([TrainingVideo("a", scenes[0][0], sentences, list)], new_folder())


def test_negatives_go_to_the_pairs_that_part_most(videos):
    cues = {each.id: ground_video(each.record, each.sentences, VOCABULARY, GroundingOptions()).cues for each in videos}
    negatives = partial(negative_labels, cues)
    assert negatives(Vocabulary(objects=["person", "cup"], predicates=["lifting"]), GroundingOptions()) == {}
    everything, some = (negatives(VOCABULARY, GroundingOptions(negative_percent=share)) for share in (100, 40))
    assert 0 < len(some) < len(everything)
    for video in (video for video in videos if video.id in some):
        start, end = some[video.id]
        assert (start.time_s, end.time_s) == (video.sentences[-1].end_s, video.record.summary.duration_s - 0.5)
        assert {predicate for _, predicate, _ in triplets(start)} == {"not looking at"}
        assert {predicate for _, predicate, _ in triplets(end)} == {"not looking at", "not contacting"}


@pytest.mark.parametrize(
    ("second", "spans"),
    [
        ({}, [(0, 4), (4, 8)]),
        ({"simultaneous": True}, [(0, 6), (2, 8)]),
        ({"caption_index": 1}, [(0, 6), (2, 8)]),
        ({"triplets": [("person", "closing", "window")]}, [(0, 6), (2, 8)]),
    ],
)
def test_successive_actions_on_one_thing_split_overlaps(second, spans):
    first = PlacedSentence(text="", triplets=[("person", "opening", "door")], start_s=0, end_s=6)
    second = {"text": "", "triplets": [("person", "closing", "door")], "start_s": 2, "end_s": 8} | second
    assert [(each.start_s, each.end_s) for each in split_overlaps([first, PlacedSentence(**second)])] == spans


@pytest.mark.parametrize("architecture", ["sttran", "dsg-detr"])
def test_direction_is_learned_in_the_captions_own_words(scenes, videos, new_folder, architecture):
    folder = new_folder()
    report = train(videos, folder, None, architecture=architecture, epochs=20, learning_rate=3e-3)
    model = load_graph_model(folder, None)
    assert set(report.labels_per_predicate) == set(rendered.MOTIONS) < set(model.vocabulary.family_of)
    assert motions_right(scenes, model) > 0.8


def test_a_handful_of_videos_teach_new_words_that_show_by_default(scenes, videos, new_folder):
    folder = new_folder()
    train_graph_model(
        videos, VOCABULARY, GraphTrainingOptions(actions=False), folder, None, ignore_progress, lambda figures: None
    )
    model, shown = load_graph_model(folder, None), []
    for record, truth in scenes:
        for frame, true in zip(predicted(record, model=model), truth, strict=True):
            shown += [each in triplets(frame) for each in triplets(true) if each[1] in rendered.MOTIONS]
    assert np.mean(shown) > 0.7


def test_true_boxes_teach_as_well(scenes, new_folder):
    folder = new_folder()
    labelled = [
        TrainingVideo("", record, [], [FrameGraph(**dict(frame)) for frame in truth].copy, boxes_are_true=True)
        for record, truth in scenes
    ]
    train(labelled, folder, epochs=20, learning_rate=3e-3, relabel=True)
    assert motions_right(scenes, load_graph_model(folder, None)) > 0.8


def test_a_seed_gives_one_model_in_any_order_and_across_an_interruption(videos, new_folder):
    whole, resumed, other = new_folder(), new_folder(), new_folder()
    train(videos, whole, validation_share=0.4)
    train(videos, other, validation_share=0.4, seed=1)

    def stop_after_two(figures):
        if figures.epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(videos[::-1], resumed, validation_share=0.4, on_epoch=stop_after_two)
    assert resumed.exists("checkpoint.pt")
    report = train(videos[::-1], resumed, validation_share=0.4)
    assert (report.training_videos, report.validation_videos, len(report.epochs)) == (3, 2, 3)
    for name in MODEL_FILES:
        assert whole.read(name) == resumed.read(name)
    assert whole.read(MODEL_FILES[1]) != other.read(MODEL_FILES[1])


def test_training_stops_early_and_keeps_the_best_epoch(videos, new_folder):
    report = train(videos, new_folder(), validation_share=0.4, epochs=50, patience=2, learning_rate=1)
    assert len(report.epochs) == report.best_epoch + 2 < 50


def test_going_on_from_a_model_keeps_its_words_and_weights(scenes, videos, new_folder):
    first, second = new_folder(), new_folder()
    train(videos, first, None, epochs=20, learning_rate=3e-3)
    record = videos[0].record
    sentences = [
        PlacedSentence(text="", triplets=[("person", "admiring", scenes[0][1][0].objects[1].label)], start_s=0, end_s=9)
    ]
    frames = ground_video(record, sentences, None, GroundingOptions()).frames
    train([TrainingVideo("", record, sentences, frames.copy)], second, None, base=first, epochs=1)
    model = load_graph_model(second, None)
    assert set(model.vocabulary.family_of) > {*rendered.MOTIONS, "admiring"}
    assert motions_right(scenes, model) > 0.8


def test_a_training_starts_again_if_its_labels_were_corrected_meanwhile(videos, new_folder):
    def stop(figures):
        raise KeyboardInterrupt

    corrected = [replace(videos[0], load_frames=videos[0].load_frames()[1:].copy), *videos[1:]]
    resumed, whole = new_folder(), new_folder()
    with pytest.raises(KeyboardInterrupt):
        train(videos, resumed, on_epoch=stop)
    assert train(corrected, resumed).epochs == train(corrected, whole).epochs
    assert resumed.read(MODEL_FILES[1]) == whole.read(MODEL_FILES[1])


@pytest.mark.parametrize(("architecture", "frames"), [("sttran", 3), ("dsg-detr", None)])
def test_a_label_is_trained_on_where_nothing_is_detected_with_its_whole_context(
    scenes, new_folder, architecture, frames
):
    record, truth = scenes[0]
    nowhere = SceneObject(id=1, label="cat", box=(0.45, 0.01, 0.47, 0.03))
    label = FrameGraph(time_s=1, objects=[truth[2].objects[0], nowhere], relations=truth[2].relations)
    video, folder = TrainingVideo("", record, [], [label].copy), new_folder()
    train([video], folder, architecture=architecture, epochs=0)
    examples = ClipStore([video], load_graph_model(folder, None), io.BytesIO()).pack([(0, 0)])
    assert examples.said.sum() == 1
    assert len(np.unique(examples.frames)) == (frames or record.summary.frame_count)


def test_the_papers_recipe_owes_nothing_to_general_knowledge(scenes, videos, new_folder):
    untaught, taught = new_folder(), new_folder()
    train(videos, untaught, preset="nl-vsgg", epochs=0)
    [frame, *_] = predicted(scenes[0][0], min_score=0, model=load_graph_model(untaught, None))
    assert {relation.predicate_score for relation in frame.relations} == {0.5}
    train(videos, taught, preset="nl-vsgg", epochs=20, learning_rate=3e-3)
    assert motions_right(scenes, load_graph_model(taught, None)) > 0.8


def test_a_drawn_box_teaches_an_object_that_the_detector_has_no_name_for(scenes, new_folder):
    def boxes_found(model):
        frames = predicted(other, min_score=0, model=model)
        return [
            [thing.box for thing in frame.objects if thing.label == "zorb" and thing.score > 0.5] for frame in frames
        ]

    kind = Counter(truth[0].objects[1].label for _, truth in scenes).most_common(1)[0][0]
    (record, truth), (other, other_truth), *_ = (each for each in scenes if each[1][0].objects[1].label == kind)
    vocabulary = Vocabulary(objects=["person", "zorb"], predicates=["holding"])
    drawn = [FrameGraph(time_s=1, objects=[truth[2].objects[1].model_copy(update={"label": "zorb"})], relations=[])]
    train([TrainingVideo("", record, [], list, drawn=drawn)], folder := new_folder(), vocabulary)

    assert not any(boxes_found(load_graph_model(None, vocabulary)))
    overlaps = [
        boxes.iou(np.reshape(found, (-1, 4)), np.array(true.objects[1].box)).max(initial=0)
        for found, true in zip(boxes_found(load_graph_model(folder, None)), other_truth, strict=True)
    ]
    assert np.mean(np.array(overlaps) > 0.5) > 0.7
