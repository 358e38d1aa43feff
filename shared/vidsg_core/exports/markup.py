"""The XML formats: GraphML and CVAT for video."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from vidsg_core.exports.result import Result
from vidsg_core.interpolation import is_next_sample
from vidsg_core.schemas.graphs import Box


def write_graphml(result: Result, output: BinaryIO) -> None:
    """A node for each object and an edge for each event."""
    import networkx as nx  # slow to import, and only this format needs it

    graph = nx.MultiDiGraph(name=_legal(result.video.name), duration_s=result.video.duration_s)
    graph.add_nodes_from((node, {"label": _legal(label)}) for node, label in result.labels().items())
    for key, event in enumerate(result.all_events()):
        figures = event.model_dump(include={"start_s", "end_s", "score"})
        graph.add_edge(event.subject, event.object, key, predicate=_legal(event.predicate), **figures)
    nx.write_graphml(graph, output)


class _Sighting(NamedTuple):
    time_s: float
    box: Box
    relations: str


def write_cvat(result: Result, output: BinaryIO) -> None:
    """A track for each object, with a key frame at each sample. Relations are an attribute."""
    fps, frame_count = result.frame_numbering()
    labels = {track: _legal(label) for track, label in result.labels().items()}
    tracks: dict[int, list[_Sighting]] = defaultdict(list)
    for frame in result.frames():
        for thing in frame.objects:
            told = (f"{r.predicate} {labels[r.object]} {r.object}" for r in frame.relations if r.subject == thing.id)
            tracks[thing.id].append(_Sighting(frame.time_s, thing.box, _legal("; ".join(told))))
    output.write(b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
    output.write(tostring(_cvat_meta(result, frame_count, sorted(set(labels.values()))), "utf-8") + b"\n")
    for track_id, sightings in tracks.items():
        track = Element("track", id=str(track_id), label=labels[track_id], source="auto")
        # Sampling faster than the video puts two sightings on one frame, and the last one stays.
        key_frames = {
            int(time_s * fps + 0.5): (sighting, is_outside)
            for time_s, sighting, is_outside in _key_frames(sightings, result.fps)
        }
        for number, (sighting, is_outside) in key_frames.items():
            if number >= frame_count:
                continue
            corners = (f"{value:.2f}" for value in result.in_pixels(sighting.box))
            box = SubElement(track, "box", frame=str(number), outside=str(int(is_outside)), occluded="0")
            box.attrib.update(zip(("xtl", "ytl", "xbr", "ybr"), corners, strict=True), keyframe="1", z_order="0")
            SubElement(box, "attribute", name="relations").text = sighting.relations
        output.write(tostring(track, "utf-8") + b"\n")
    output.write(b"</annotations>\n")


def _key_frames(sightings: list[_Sighting], fps: float) -> Iterator[tuple[float, _Sighting, bool]]:
    """(time, sighting, is outside): a track that is not marked as outside goes on to the video's end."""
    for sighting, following in zip(sightings, [*sightings[1:], None], strict=True):
        yield sighting.time_s, sighting, False
        if not (following and is_next_sample(sighting.time_s, following.time_s, fps)):
            yield sighting.time_s + 1 / fps, sighting, True


def _cvat_meta(result: Result, frame_count: int, labels: list[str]) -> Element:
    meta = Element("meta")
    name, last_frame = _legal(result.video.name), frame_count - 1
    task = _add(meta, "task", name=name, size=frame_count, mode="interpolation", start_frame=0, stop_frame=last_frame)
    _add(task, "original_size", width=result.video.width, height=result.video.height)
    listed = _add(task, "labels")
    for label in labels:
        attributes = _add(_add(listed, "label", name=label, type="rectangle"), "attributes")
        _add(
            attributes,
            "attribute",
            name="relations",
            mutable=True,
            input_type="text",
            default_value="",
            values="",
        )
    return meta


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        SubElement(element, child).text = str(text)
    return element


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
