"""What tells one person from another: clothes, hair, sex and age."""

import numpy as np

from vidsg_vision.backbones.encoder import embed_phrases

COLOURS = ("black", "white", "grey", "red", "pink", "orange", "yellow", "green", "blue", "brown", "purple")
DESCRIPTIONS = (
    *(f"a person wearing a {colour} {garment}." for colour in COLOURS for garment in ("shirt", "trousers")),
    *(f"a {kind}." for kind in ("man", "woman", "child", "old person", "bald person")),
    *(f"a person with {hair} hair." for hair in ("long blond", "long dark", "short")),
    *(f"a person in {clothes}." for clothes in ("a cap", "a dress", "a jacket", "shorts", "a striped shirt")),
)


def appearance_axes() -> np.ndarray:
    """Orthonormal directions [D, K] of the encoder's space, along which descriptions of people differ.

    Most of a box's embedding is about the room and the pose, which make two people in one place look alike.
    """
    described = embed_phrases(DESCRIPTIONS)
    return np.linalg.svd(described - described.mean(axis=0), full_matrices=False)[2][:-1].T
