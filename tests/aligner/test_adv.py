import numpy as np
import pytest

from vidsg_aligner.adv import align_by_clusters, cluster_frames, leading_clusters
from vidsg_core.schemas.alignment import AdvOptions

LOOKS = np.eye(4)


@pytest.mark.parametrize("clustering", ["kmeans", "agglomerative", "gaussian-mixture"])
def test_a_long_action_takes_several_clusters(clustering):
    frames = LOOKS.repeat(4, axis=0)
    sentences = np.stack([LOOKS[0], LOOKS[1:].sum(axis=0) / 3**0.5])
    assert align_by_clusters(frames, sentences, AdvOptions(clustering=clustering)) == [(0, 4), (4, 16)]


@pytest.mark.parametrize(("gap", "expected"), [(None, [2, 0]), (0.1, [2]), (0.2, [2, 0]), (0.5, [2, 0, 3, 1])])
def test_where_the_ranking_is_cut(gap, expected):
    assert leading_clusters(np.array([0.38, 0.02, 0.53, 0.07]), gap).tolist() == expected


@pytest.mark.parametrize(
    ("keep_order", "expected"), [(True, [(2, 3), (3, 4), None]), (False, [(2, 3), (0, 2), (2, 3)])]
)
def test_the_order_rule(keep_order, expected):
    options = AdvOptions(keep_order=keep_order)
    assert align_by_clusters(LOOKS[[0, 0, 1, 0]], LOOKS[[1, 0, 1]], options) == expected


@pytest.mark.parametrize(("frames", "beta", "clusters"), [(1, 4, 1), (5, 4, 5), (7, 4, 2), (40, 8, 5), (520, 4, 130)])
def test_the_number_of_clusters(frames, beta, clusters):
    embeddings = np.random.default_rng(0).normal(size=(frames, 3))
    assert cluster_frames(embeddings, AdvOptions(beta=beta)).max() + 1 == clusters


def test_a_still_scene_is_one_run():
    assert align_by_clusters(LOOKS[[0] * 12], LOOKS[:1], AdvOptions()) == [(0, 12)]
