import numpy as np
import pytest
import torch

from vidsg_core.models import ModelFolder
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_platform.storage import Storage
from vidsg_testing import planted_events
from vidsg_testing.planted_events import SEEN, SMALL, plant, random_vectors
from vidsg_trainer.fitting import Checkpoint
from vidsg_trainer.locator.bases import hide_words
from vidsg_trainer.locator.clarify import contrastive_loss, mutual_loss
from vidsg_trainer.locator.expand import draw_descriptions
from vidsg_trainer.locator.fit import build_model, fit_locator
from vidsg_vision.locating.inputs import Lexicon

EXAMPLES = [plant(np.random.default_rng(seed), SEEN)[0] for seed in range(12)]


def test_the_contrastive_loss_pulls_a_proposal_onto_the_matching_clips():
    scores = torch.zeros(1, 40)
    scores[0, 10:20] = 1
    proposal = torch.tensor([[0.45, 0.4]], requires_grad=True)
    optimiser = torch.optim.Adam([proposal], lr=0.005)
    for _ in range(150):
        optimiser.zero_grad()
        contrastive_loss(proposal, scores, flank=0.25, margin=1).backward()
        optimiser.step()
    assert proposal[0].tolist() == pytest.approx([0.375, 0.25], abs=0.05)


def test_the_whole_video_does_not_satisfy_the_contrastive_loss():
    scores = torch.tensor([[0.0] * 5 + [1.0] * 10 + [0.0] * 5])
    exact, whole = (contrastive_loss(torch.tensor([[0.5, w]]), scores, flank=0.25, margin=0.15) for w in (0.5, 2))
    assert exact == 0
    assert whole == pytest.approx(0.3, abs=0.02)


def test_each_side_of_the_mutual_loss_gets_the_gradient_of_one_term():
    first, second = (torch.tensor([[centre, 0.5]], requires_grad=True) for centre in (0.2, 0.6))
    mutual_loss(first, second).backward()
    assert [*first.grad[0].tolist(), *second.grad[0].tolist()] == pytest.approx([-0.4, 0, 0.4, 0])


def test_descriptions_come_from_inside_the_proposal():
    example = planted_events.Example("", None, [[f"{clip} a", f"{clip} b"] for clip in range(10)], None, None)
    drawn = draw_descriptions([example] * 99, torch.tensor([[0.7, 0.2]] * 99), 5, torch.Generator().manual_seed(0))
    assert set(drawn) == {"6 a", "6 b", "7 a", "7 b"}


def test_a_third_of_the_words_are_hidden_and_rare_ones_most():
    words = Lexicon([*"abcdefgh"], random_vectors).encode(["a a a a a h", "b"] * 200, torch.device("cpu"))
    hidden = hide_words(words, 8, torch.Generator().manual_seed(0))
    assert hidden.sum(dim=1).tolist() == [2, 1] * 200
    assert not (hidden & ~words.present).any()
    assert hidden[::2, 5].sum() > 1.5 * hidden[::2, 0].sum()


def test_cnm_trains_both_its_halves_in_one_step():
    options = LocatorTrainingOptions(**SMALL, base="cnm", mutual_weight=0, contrastive_weight=0)
    model = build_model(EXAMPLES, options, random_vectors)
    model.backward(EXAMPLES, 1, torch.Generator())
    assert model.initial.proposal_head.offsets.weight.grad.any()
    assert model.initial.word_head.weight.grad.any()


@pytest.mark.parametrize("base", ["cpl", "cnm", "mil"])
def test_a_resumed_training_equals_an_undisturbed_one(tmp_path, base):
    options = LocatorTrainingOptions(**SMALL | {"epochs": 4, "warmup_epochs": 1}, base=base, batch_size=4)

    def fit(name, on_epoch=lambda _: None):
        checkpoint = Checkpoint(ModelFolder(Storage(str(tmp_path)), name), "the same")
        return fit_locator(EXAMPLES[3:], EXAMPLES[:3], options, random_vectors, checkpoint, ignore_progress, on_epoch)

    def kill(figures):
        if figures.epoch == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit("killed", kill)
    seen = []
    resumed, undisturbed = fit("killed", seen.append), fit("whole")
    assert seen == undisturbed.epochs
    assert resumed.best_epoch == min(undisturbed.epochs[1:], key=lambda figures: figures.validation_loss).epoch
    torch.testing.assert_close(*(run.locator.network.state_dict() for run in (resumed, undisturbed)), rtol=0, atol=0)


def test_planted_events_are_learned_from_no_times():
    options = LocatorTrainingOptions(**SMALL | {"epochs": 6, "warmup_epochs": 1}, base="mil", mutual_weight=0)
    ious = np.array(planted_events.held_out_ious(planted_events.train(options, 1200), 100))
    assert (ious >= 0.5).mean() > 0.6


def test_a_preset_fills_in_only_what_is_not_given():
    options = LocatorTrainingOptions(preset="activitynet", width=32)
    assert (options.width, options.clips, options.mutual_weight, options.warmup_epochs) == (32, 200, 0.25, 3)
