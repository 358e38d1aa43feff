"""Things that look alike pool their evidence, and the likeliest of them gives the name."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from vidsg_core.vocabulary.activities import activities
from vidsg_vision.actions.catalogue import Chances, Deed
from vidsg_vision.actions.subjects import Subjects

NAMING_REACH_S = 3.0  # A name is chosen over this long, so that it does not flicker.
UNWANTED_NAME_SHARE = 0.1  # A thing that the vocabulary lacks has to be far likelier to deny the others their name.


def kin_groups(deeds: Iterable[Deed]) -> list[list[Deed]]:
    """The deeds that differ only in things that look alike, for each group of two or more."""
    kin_of, groups = activities().kin_of, defaultdict(list)
    for deed in deeds:
        if deed.thing in kin_of:
            groups[deed.predicate, kin_of[deed.thing]].append(deed)
    return [group for group in groups.values() if len(group) > 1]


def pooled(chances: Chances) -> Chances:
    """Each deed's chance together with that of its kin."""
    totals = dict(chances)
    for group in kin_groups(chances):
        totals |= dict.fromkeys(group, np.minimum(np.sum([chances[deed] for deed in group], axis=0), 1))
    return totals


def namesakes(subjects: Subjects, chances: Chances, wanted: Collection[str]) -> Chances:
    """For each deed that has kin, whether its thing is the likeliest of them."""
    winners: Chances = {}
    for group in kin_groups(chances):
        favour = [1 if deed.thing in wanted else UNWANTED_NAME_SHARE for deed in group]
        lasting = subjects.around(np.column_stack([chances[deed] for deed in group]), NAMING_REACH_S) * favour
        winners |= {deed: lasting.argmax(axis=1) == place for place, deed in enumerate(group)}
    return winners
