"""Scene graphs from features, as they come: a file and a live feed take the same path."""

from collections.abc import Sequence

import numpy as np

from vidsg_core.arrays import best_of_each
from vidsg_core.schemas.graphs import FrameGraph
from vidsg_vision.actions.model import DEFAULT_MIN_SCORE, LOOK_AHEAD_S, LOOK_BACK_S, ActionModel, Scored
from vidsg_vision.features.frames import FrameFeatures
from vidsg_vision.graphs.boxing import NO_BOX, BoxFinder
from vidsg_vision.graphs.deeds import stated_deeds
from vidsg_vision.graphs.model import GraphModel
from vidsg_vision.graphs.ranking import best_triplets, pair_links, with_actions
from vidsg_vision.graphs.selection import shown_relations
from vidsg_vision.graphs.writer import GraphWriter, Links
from vidsg_vision.scoring.scenes import Scene, SceneStream
from vidsg_vision.tracking.duplicates import distinct_objects
from vidsg_vision.tracking.objects import Objects

LEAST_PAIR_SCORE = 0.2  # the default for a model whose graph is its pair scores alone
# What is worn, and where things stand, is always there and seldom news. It has to be this much surer.
BACKGROUND_MARGIN = 0.2
LEAST_RANKED_ACTION = 0.05


class GraphStream:
    """Takes one video's frames in order, and gives each one's graph once `look_ahead_s` more have come.

    With a `min_score` of 0, a graph is a ranked list. Otherwise it is what a person would agree with.
    """

    def __init__(
        self,
        model: GraphModel,
        fps: float,
        aspect: float,
        min_score: float | None = None,
        look_ahead_s: float = LOOK_AHEAD_S,
    ) -> None:
        self._model, self._prior = model, model.reader.prior
        self._min_score = (DEFAULT_MIN_SCORE if model.actions else LEAST_PAIR_SCORE) if min_score is None else min_score
        self._scenes = SceneStream(model.reader, fps, aspect, look_back_s=LOOK_BACK_S, look_ahead_s=look_ahead_s)
        self._writer, self._boxes = GraphWriter(self._prior.labels), BoxFinder()

    def push(self, frames: Sequence[FrameFeatures], given: Sequence[Objects | None] | None = None) -> list[FrameGraph]:
        """Times may jump, where frames were skipped. `given` has the user's own objects for each frame."""
        self._scenes.add(frames, given)
        return self._due_graphs()

    def finish(
        self, frames: Sequence[FrameFeatures] = (), given: Sequence[Objects | None] | None = None
    ) -> list[FrameGraph]:
        """Takes the last frames, if any, and gives every graph that is left. More may be pushed afterwards."""
        self._scenes.add(frames, given)
        if self._scenes.pending:
            self._scenes.flush()
        return self._due_graphs()

    def _due_graphs(self) -> list[FrameGraph]:
        if not self._scenes.due:
            return []
        scene, actions = self._scenes.take(), self._model.actions
        distinct, sure = distinct_objects(scene.objects, self._prior.acts)
        subjects = list(actions.score(scene, distinct, sure)) if actions else []
        if self._min_score == 0:
            links, shown = self._ranked(scene, subjects), scene.objects.given
        else:
            links = self._clean(scene, subjects, distinct)
            shown = (sure & ~self._model.scenery[scene.objects.classes]) | scene.objects.given
        self._boxes.forget_before(scene.frames[scene.due[-1]].time_s)
        return list(self._writer.frames(scene, links, np.flatnonzero(shown)))

    def _ranked(self, scene: Scene, subjects: list[Scored]) -> Links:
        (scores, chances), actions = self._model.score(scene), self._model.actions
        if actions is None:
            return pair_links(scene, self._prior, scores, best_triplets(scene, scores), chances)
        scores = with_actions(scene, self._prior, scores, chances, actions, subjects)
        done = [links[links.objects == NO_BOX] for links in self._done(actions, subjects, LEAST_RANKED_ACTION)]
        return Links.concatenate([pair_links(scene, self._prior, scores, best_triplets(scene, scores), chances), *done])

    def _clean(self, scene: Scene, subjects: list[Scored], distinct: np.ndarray) -> Links:
        prior, actions = self._prior, self._model.actions
        scores = self._model.score(scene)[0] * (distinct[scene.pairs.actors] & distinct[scene.pairs.things])[:, None]
        if actions is None:
            return pair_links(scene, prior, scores, shown_relations(scene, prior, scores, self._min_score))

        least = min(self._min_score + BACKGROUND_MARGIN, max(self._min_score, 0.9))
        scores *= self._model.describes
        done = self._done(actions, subjects, self._min_score)
        busy = np.isin(scene.pairs.actors, np.concatenate([[], *(links.subjects for links in done)]))
        scores[np.ix_(busy, ~prior.actions)] = 0
        pairs, columns = shown_relations(scene, prior, scores, least)
        best = best_of_each(scene.pairs.actors[pairs], scores[pairs, columns], 1)
        placed = self._model.placements.links(scene.objects, distinct)
        placed = placed[placed.scores >= least]
        background = Links.concatenate(
            [
                pair_links(scene, prior, scores, (pairs[best], columns[best])),
                Links.of(placed.subjects, placed.objects, placed.predicates, placed.scores),
            ]
        )
        # Where a subject does something to a thing, that says where the thing is.
        acted_on = [_pair_keys(links) for links in done]
        return Links.concatenate([background[~np.isin(_pair_keys(background), np.concatenate([[], *acted_on]))], *done])

    def _done(self, actions: ActionModel, subjects: list[Scored], min_score: float) -> list[Links]:
        found = []
        for scored in subjects:
            due, frames = scored.subjects.scene.due, scored.subjects.frames
            for stated in stated_deeds(scored, actions, min_score):
                rows = np.flatnonzero((stated.scores > 0) & (frames >= due.start) & (frames < due.stop))
                things = self._boxes.find(scored, stated, rows)
                label = None if stated.thing_class is None else self._prior.labels[stated.thing_class]
                links = Links.of(scored.subjects.rows[rows], things, stated.predicate, stated.scores[rows], label)
                # A second person is large enough to be found, if there is one.
                found.append(links[things != NO_BOX] if stated.deed.thing == "person" else links)
        return found


def _pair_keys(links: Links) -> np.ndarray:
    """A number [L] for each two rows, in either order."""
    return np.maximum(links.subjects, links.objects) * 2.0**24 + np.minimum(links.subjects, links.objects)
