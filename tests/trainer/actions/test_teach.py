"""Training from sentences to a stored model and its predictions, with the real networks."""

from dataclasses import replace

import pytest

from vidsg_core.memory_store import MemoryStore
from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.captions import PlacedSentence, Triplet
from vidsg_core.schemas.training import GraphTrainingOptions
from vidsg_core.vocabulary.builtin import builtin_vocabulary
from vidsg_platform.storage import Storage
from vidsg_testing import samples
from vidsg_testing.scenes import perceived, predicted
from vidsg_testing.servers import ROOT
from vidsg_trainer.graph.videos import TrainingVideo
from vidsg_trainer.graph_model import train_graph_model
from vidsg_vision.graphs.model import load_graph_model


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Six of each of two people, at different places. The last of each is not trained on."""
    folder = tmp_path_factory.mktemp("pictures")

    def picture(name, index):
        frame = samples.compose({name: (0.06 * index, 0.05, 0.06 * index + 0.65, 1)})
        return perceived(samples.write_video(folder / f"{name}{index}.mp4", [frame], fps=2))

    return {name: [picture(name, index) for index in (0, 1, 2, 4, 5, 3)] for name in ("person", "photographer")}


def said(record, *predicates, **more):
    triplets = [Triplet("person", predicate, None) for predicate in predicates]
    sentences = [PlacedSentence(text="", triplets=triplets, start_s=0, end_s=0.5)] if triplets else []
    return TrainingVideo(record.prefix, record, sentences, list, **more)


def train(videos, base=None):
    folder, options = ModelFolder(MemoryStore(), "model"), GraphTrainingOptions(epochs=0, width=16)
    report = train_graph_model(videos, None, options, folder, base, ignore_progress, lambda figures: None)
    return folder, report.assessment


def stated(record, folder):
    frames = predicted(record, model=load_graph_model(folder, None))
    return {each.predicate for frame in frames for each in [*frame.actions, *frame.relations]}


@pytest.fixture(scope="module")
def taught(pictures):
    wordings = ["orbiting", "orbiting around"] * 3
    videos = [said(record, wording) for record, wording in zip(pictures["person"][:-1], wordings, strict=False)]
    return train(videos + [said(record, absent=["orbiting"]) for record in pictures["photographer"][:-1]])


def test_a_new_verb_is_learned_from_all_its_wordings_and_from_where_it_is_absent(pictures, taught):
    folder, card = taught
    assert "orbiting" in stated(pictures["person"][-1], folder)
    assert "orbiting" not in stated(pictures["photographer"][-1], folder)
    [orbiting] = card.predicates
    assert (orbiting.wordings, orbiting.videos) == (["orbiting", "orbiting around"], 5)
    assert (orbiting.before.found, orbiting.after.found, orbiting.after.falsely_raised) == (0, 5, 0)
    assert card.verdict == "better"


def test_the_base_keeps_its_words_and_its_events_elsewhere(taught, tmp_path):
    folder, _ = taught
    assert builtin_vocabulary("general").family_of.keys() <= load_graph_model(folder, None).vocabulary.family_of.keys()
    garden = perceived(ROOT / "examples" / "garden.mp4", storage=Storage(str(tmp_path)))
    assert stated(garden, folder) == stated(garden, None) != set()


def test_a_model_that_goes_on_from_another_keeps_what_that_was_taught(pictures, taught):
    videos = [said(record, "surveying") for record in pictures["photographer"][:3]]
    folder, _ = train([*videos, said(pictures["person"][0], absent=["surveying"])], base=taught[0])
    assert "surveying" in stated(pictures["photographer"][-1], folder)
    assert stated(pictures["person"][-1], folder) & {"orbiting", "surveying"} == {"orbiting"}


def test_an_event_that_is_said_to_be_false_is_unlearned(pictures):
    wrong, [*shown, unseen] = "holding", pictures["photographer"]
    assert wrong in stated(unseen, None)
    denials = [replace(said(record), denied=[(Triplet("person", wrong, "camera"), 0, 0)]) for record in shown]
    folder, _ = train([*denials])
    assert wrong not in stated(unseen, folder)
