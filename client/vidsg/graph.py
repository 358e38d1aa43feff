"""A prediction, and its conversions to other libraries' types."""

from typing import TYPE_CHECKING

from vidsg_core.schemas import graphs

if TYPE_CHECKING:
    import networkx
    import pandas


class SceneGraph(graphs.SceneGraph):
    def to_networkx(self, time_s: float | None = None) -> "networkx.MultiDiGraph":
        """Objects as nodes. Edges are the video's events, or the relations of the frame nearest `time_s`.

        An action has no second node, so it is an edge from its subject to itself, with its `object_label`.
        """
        import networkx

        graph = networkx.MultiDiGraph()
        if time_s is None:
            for frame in self.frames:
                graph.add_nodes_from((thing.id, {"label": thing.label}) for thing in frame.objects)
            for event in self.events:
                fields = event.model_dump(include={"predicate", "start_s", "end_s", "score"})
                if event.object is None:
                    graph.add_edge(event.subject, event.subject, **fields, object_label=event.object_label)
                else:
                    graph.add_edge(event.subject, event.object, **fields)
            return graph
        frame = min(self.frames, key=lambda frame: abs(frame.time_s - time_s))
        graph.add_nodes_from((thing.id, thing.model_dump(exclude={"id"})) for thing in frame.objects)
        for relation in frame.relations:
            graph.add_edge(relation.subject, relation.object, predicate=relation.predicate, score=relation.score)
        for action in frame.actions:
            graph.add_edge(action.subject, action.subject, **action.model_dump(exclude={"subject"}))
        return graph

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each event."""
        import pandas

        rows = [event.model_dump() for event in self.events]
        return pandas.DataFrame(rows, columns=list(graphs.Event.model_fields)).astype({"object": "Int64"})
