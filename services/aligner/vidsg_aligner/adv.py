"""NL-VSGG's action duration variability-aware alignment (ADV): a sentence takes whole clusters of frames."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from vidsg_core.schemas.alignment import AdvOptions
from vidsg_vision.locating.spans import FrameSpan

SIMILARITY_SCALE = 100
MOST_UNCLUSTERED_FRAMES = 5
# Clustering is quadratic when the clusters grow with the frames, so a long video is clustered in blocks.
BLOCK_FRAMES = 512


def align_by_clusters(frames: np.ndarray, sentences: np.ndarray, options: AdvOptions) -> list[FrameSpan | None]:
    """A run of frames, or None, for each sentence. Both inputs are unit embeddings: [T, D] and [M, D]."""
    clusters = cluster_frames(frames, options)
    centroids = np.zeros((clusters.max() + 1, frames.shape[1]))
    np.add.at(centroids, clusters, frames)
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)

    spans = []
    earliest = 0
    for similarities in sentences @ centroids.T:
        # The paper's fixed gaps are in probabilities, whose steepest decline is nearly always the first.
        scores = softmax(SIMILARITY_SCALE * similarities) if options.gap else similarities
        chosen = np.isin(clusters, leading_clusters(scores, options.gap))
        chosen[:earliest] = False
        span = _longest_run(chosen)
        if span and options.keep_order:
            earliest = span.start
        spans.append(span)
    return spans


def cluster_frames(frames: np.ndarray, options: AdvOptions) -> np.ndarray:
    """Each frame's cluster [T], numbered from 0 with none empty."""
    blocks = range(0, len(frames), BLOCK_FRAMES)
    labels = [first + _cluster_block(frames[first : first + BLOCK_FRAMES], options) for first in blocks]
    return np.unique(np.concatenate(labels), return_inverse=True)[1]


def _cluster_block(frames: np.ndarray, options: AdvOptions) -> np.ndarray:
    if len(frames) <= MOST_UNCLUSTERED_FRAMES:
        return np.arange(len(frames))
    count = max(2, int(len(frames) / options.beta))
    clusterer = {
        "kmeans": KMeans(count, random_state=0),
        "agglomerative": AgglomerativeClustering(count),
        # A full covariance cannot be estimated from a few frames of hundreds of dimensions.
        "gaussian-mixture": GaussianMixture(count, covariance_type="diag", random_state=0),
    }[options.clustering]
    # A still scene has fewer distinct frames than clusters, which is fine.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return clusterer.fit_predict(frames.astype(np.float64))


def leading_clusters(scores: np.ndarray, gap: float | None) -> np.ndarray:
    """The clusters ranked before the steepest decline, or before the first one larger than `gap`."""
    ranking = np.argsort(-scores, kind="stable")
    declines = -np.diff(scores[ranking])
    cuts = declines > gap if gap else declines > declines.max(initial=0) * (1 - 1e-9)
    return ranking[: cuts.argmax() + 1] if cuts.any() else ranking


def _longest_run(chosen: np.ndarray) -> FrameSpan | None:
    runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return FrameSpan(*runs[np.diff(runs).argmax()].tolist()) if len(runs) else None
