"""Giving the objects of a frame other ids."""

from collections.abc import Callable

from vidsg_core.schemas.graphs import FrameGraph


def renumber(frame: FrameGraph, new_id: Callable[[int], int]) -> None:
    for thing in frame.objects:
        thing.id = new_id(thing.id)
    for relation in frame.relations:
        relation.subject, relation.object = new_id(relation.subject), new_id(relation.object)
    for action in frame.actions:
        action.subject = new_id(action.subject)
