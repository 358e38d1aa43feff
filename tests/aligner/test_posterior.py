import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_aligner.align import split_evenly
from vidsg_aligner.posterior import _room_for_later, place_in_order
from vidsg_core.schemas.captions import Sentence
from vidsg_vision.locating.aspect import aspect_of
from vidsg_vision.locating.lengths import length_prior
from vidsg_vision.locating.spans import FrameSpan, SpanGrid, best_span

seeded = settings(derandomize=True, deadline=None, max_examples=40)
stretches = st.builds(lambda start, length: FrameSpan(start, start + length), st.integers(0, 9), st.integers(1, 90))
orders = st.lists(st.booleans(), min_size=1, max_size=6)


def random_scores(grid, count, seed=0):
    return np.where(grid.distinct, 3 * np.random.default_rng(seed).normal(size=(count, *grid.ends.shape)), -np.inf)


def peaks(grid, *weighted):
    scores = np.where(grid.distinct, -50.0, -np.inf)
    for (start, end), log_weight in weighted:
        scores[(grid.starts == start) & (grid.ends == end) & grid.distinct] = log_weight
    return scores


@seeded
@given(stretches, st.integers(0, 5))
def test_sums_are_those_of_each_span(stretch, reach):
    grid = SpanGrid(stretch, 2)
    values = np.random.default_rng(0).normal(size=grid.frame_count)
    expected = [
        [values[max(first - reach, 0) : end - stretch.start + reach].sum() for end in ends]
        for first, ends in enumerate(grid.ends)
    ]
    assert grid.sums(values, reach) == pytest.approx(np.array(expected), abs=1e-4)
    assert (grid.ends[:, -1] == stretch.end).all()


def test_ten_times_the_frames_need_little_more_than_ten_times_the_spans():
    short, long = (SpanGrid(FrameSpan(0, count), 2).ends.size for count in (720, 7200))
    assert long < 15 * short


@seeded
@given(stretches, orders, st.integers(0, 99))
def test_spans_are_inside_in_order_and_overlap_when_simultaneous(stretch, simultaneous, seed):
    grid = SpanGrid(stretch, 2)
    posterior = place_in_order(grid, random_scores(grid, len(simultaneous), seed).__getitem__, simultaneous)
    for spans in (posterior, split_evenly(stretch, simultaneous)):
        assert all(stretch.start <= start < end <= stretch.end for start, end in spans)
        starts = [spans[0].start]
        for (before, span), during in zip(itertools.pairwise(spans), simultaneous[1:], strict=True):
            if during:
                assert max(before.start, span.start) < min(before.end, span.end)
            else:
                starts.append(span.start)
        assert starts == sorted(starts)


def test_the_backward_pass_agrees_with_counting_every_order():
    grid = SpanGrid(FrameSpan(0, 6), 1)
    scores = random_scores(grid, 3)
    masses, expected = np.exp(scores).sum(axis=2), np.zeros(6)
    for first, second, third in itertools.combinations_with_replacement(range(6), 3):
        expected[first] += masses[1, second] * masses[2, third] * np.exp(-(third - first) / 4)
    assert np.exp(_room_for_later(scores.__getitem__, [0, 1, 2], np.arange(6) / 4)[0]) == pytest.approx(expected)


def test_a_sure_later_sentence_moves_an_unsure_earlier_one():
    grid = SpanGrid(FrameSpan(0, 30), 1)
    scores = [peaks(grid, ((2, 6), 0), ((20, 24), 1)), peaks(grid, ((10, 14), 0))]
    assert best_span(grid, scores[0]) == (20, 24)
    assert place_in_order(grid, scores.__getitem__, [False, False]) == [(2, 6), (10, 14)]


def test_spans_that_agree_beat_a_likelier_lone_one():
    grid = SpanGrid(FrameSpan(0, 30), 1)
    assert best_span(grid, peaks(grid, ((1, 7), 0), ((2, 7), 0), ((2, 8), 0), ((20, 24), 0.5))) == (2, 7)


def test_the_prior_has_no_favourite_position():
    grid = SpanGrid(FrameSpan(0, 60), 2)
    sevens = length_prior(grid, "gain")[(grid.lengths == 7) & grid.distinct]
    assert len(set(sevens[1:-1])) == 1
    assert sevens[0] == pytest.approx(sevens[-1])


@pytest.mark.parametrize(
    ("text", "aspect"),
    [
        ("A clerk opened the safe.", "gain"),
        ("She puts her gloves on", "gain"),
        ("She puts her gloves on the bench", "loss"),
        ("The pilot takes off his cap.", "loss"),
        ("A boy is sitting on a swing.", "state"),
        ("A boy is sitting down.", "sink"),
        ("The judge stands up.", "rise"),
        ("A baker kneads dough.", "activity"),
        ("Ein Hund bellt.", "activity"),
    ],
)
def test_aspect(text, aspect):
    assert aspect_of(Sentence(text=text, triplets=[])) == aspect
