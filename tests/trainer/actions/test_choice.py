"""Heads, thresholds and the verdict, on made-up features."""

from types import SimpleNamespace

import numpy as np
import pytest

from vidsg_core.progress import ignore_progress
from vidsg_trainer.actions.assessment import Trial, assess
from vidsg_trainer.actions.choice import Choice
from vidsg_trainer.actions.examples import Examples
from vidsg_trainer.actions.heads import best_recipe, held_out_scores, rivals_of
from vidsg_trainer.actions.outcomes import Referee
from vidsg_vision.actions.lessons import Verb, head_evidence

NAMES = ["waving", "clapping", "running", "kneading"]
BLOCKS = [8] * 5


def trial(count=60, *, visible=True, base_right=0.0, shuffled=False):
    """One frame a video. The base is right of this share of them, and never says "kneading"."""
    chance = np.random.default_rng(0)
    true = np.eye(4, dtype=np.float32)[np.arange(count) % 4]
    features = (visible * true @ chance.normal(size=(4, 40)) + chance.normal(size=(count, 40))).astype(np.float32)
    base = (0.01 + 0.8 * true * (chance.random((count, 1)) < base_right)) * [1, 1, 1, 0]
    targets, zeros = chance.permutation(true) if shuffled else true, np.zeros(count, int)
    examples = Examples(
        np.arange(count), zeros, zeros * 1.0, features, targets, targets < 0, zeros + 1.0, base, 0 * base
    )
    verbs = [Verb(name=name, label=name, things={}, stands_alone=True, videos=count // 4) for name in NAMES]
    folds, choice = np.arange(count) // 4 % 5, Choice(examples, verbs, Referee(examples, 0))
    if folds.any():
        recipe = best_recipe(examples, folds, BLOCKS, ignore_progress)
        scores = held_out_scores(examples, folds, BLOCKS, recipe, ignore_progress)
        choice.calibrate(head_evidence(scores, rivals_of(examples), choice.priors))
    choice.choose_heads()
    video = SimpleNamespace(stored_id="id", name="a.mp4", record=SimpleNamespace(summary=SimpleNamespace(duration_s=1)))
    tried = Trial(examples, choice.referee, verbs, choice.chances, choice.is_judged, folds.max() + 1)
    return verbs, assess(tried, {name: [name] for name in NAMES}, [video] * count)


def test_what_can_be_seen_is_learned_and_said_to_be_better():
    verbs, card = trial(base_right=0.3)
    assert all(verb.has_head for verb in verbs)
    assert (card.verdict, card.held_out_videos) == ("better", 60)
    assert card.before.f1 < 50 and card.after.f1 > 90
    assert (card.predicates[3].before.found, card.predicates[3].verdict) == (0, "better")
    assert len(card.caption_next) == 10


@pytest.mark.parametrize("base_right", [0, 0.5, 1])
def test_shuffled_captions_are_no_better_and_change_no_verb_of_the_base(base_right):
    verbs, card = trial(base_right=base_right, shuffled=True)
    assert card.verdict == "no better"
    assert not any(verb.has_head for verb in verbs[:3])


def test_where_heads_can_see_nothing_the_base_stays():
    _, card = trial(visible=False, base_right=0.9)
    assert all(each.keeps_base and each.after == each.before for each in card.predicates[:3])


def test_a_handful_of_videos_is_too_few_to_tell_and_still_teaches_a_new_verb():
    verbs, card = trial(4)
    assert card.verdict == "too few to tell"
    assert {each.verdict for each in card.predicates} == {"too few to tell"}
    assert [verb.has_head for verb in verbs] == [False, False, False, True]
