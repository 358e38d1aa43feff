"""The XML formats: GraphML and CVAT for video."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from vidsg_core.exports.result import Result, in_pixels
from vidsg_core.interpolation import is_next_sample
from vidsg_core.schemas.graphs import Box


def write_graphml(result: Result, output: BinaryIO) -> None:
    """A node for each object and an edge for each event. An action is an edge from its subject to itself."""
    import networkx as nx  # slow to import, and only this format needs it

    graph = nx.MultiDiGraph(name=_legal(result.video.name), duration_s=result.video.duration_s)
    graph.add_nodes_from((node, {"label": _legal(label)}) for node, label in result.labels().items())
    for key, event in enumerate(result.all_events()):
        figures = event.model_dump(include={"start_s", "end_s", "score"})
        if event.object is None:
            figures |= {"action": True} | ({"object_label": _legal(event.object_label)} if event.object_label else {})
        target = event.subject if event.object is None else event.object
        graph.add_edge(event.subject, target, key, predicate=_legal(event.predicate), **figures)
    nx.write_graphml(graph, output)


_ATTRIBUTES = ("relations", "actions")


class _Sighting(NamedTuple):
    time_s: float
    box: Box
    attributes: tuple[str, str]  # as in _ATTRIBUTES


def write_cvat(result: Result, output: BinaryIO) -> None:
    """A track for each object, with a key frame at each sample. Its relations and actions are attributes."""
    fps, frame_count = result.frame_numbering()
    size = result.stored_size or (result.video.width, result.video.height)  # CVAT does not stretch pixels
    labels = {track: _legal(label) for track, label in result.labels().items()}
    tracks: dict[int, list[_Sighting]] = defaultdict(list)
    for frame in result.frames():
        for thing in frame.objects:
            related = (f"{r.predicate} {labels[r.object]} {r.object}" for r in frame.relations if r.subject == thing.id)
            done = (f"{a.predicate} {a.object_label or ''}".strip() for a in frame.actions if a.subject == thing.id)
            texts = _legal("; ".join(related)), _legal("; ".join(done))
            tracks[thing.id].append(_Sighting(frame.time_s, thing.box, texts))
    output.write(b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
    output.write(
        tostring(_cvat_meta(result.video.name, size, frame_count, sorted(set(labels.values()))), "utf-8") + b"\n"
    )
    for track_id, sightings in tracks.items():
        track = Element("track", id=str(track_id), label=labels[track_id], source="auto")
        # Sampling faster than the video puts two sightings on one frame, and the last one stays.
        key_frames = dict(_key_frames(sightings, result.fps, fps, frame_count))
        for number, (sighting, is_outside) in sorted(key_frames.items()):
            corners = (f"{value:.2f}" for value in in_pixels(sighting.box, size))
            box = SubElement(track, "box", frame=str(number), outside=str(int(is_outside)), occluded="0")
            box.attrib.update(zip(("xtl", "ytl", "xbr", "ybr"), corners, strict=True), keyframe="1", z_order="0")
            for name, text in zip(_ATTRIBUTES, sighting.attributes, strict=True):
                SubElement(box, "attribute", name=name).text = text
        output.write(tostring(track, "utf-8") + b"\n")
    output.write(b"</annotations>\n")


def _key_frames(
    sightings: list[_Sighting], sampling_fps: float, video_fps: float, frame_count: int
) -> Iterator[tuple[int, tuple[_Sighting, bool]]]:
    """(frame number, (sighting, is outside)): a track that is not marked as outside goes on to the video's end."""
    for sighting, following in zip(sightings, [*sightings[1:], None], strict=True):
        number = min(int(sighting.time_s * video_fps + 0.5), frame_count - 1)  # CVAT fails on a track with no box
        yield number, (sighting, False)
        gone_at = max(int((sighting.time_s + 1 / sampling_fps) * video_fps + 0.5), number + 1)
        if gone_at < frame_count and not (
            following and is_next_sample(sighting.time_s, following.time_s, sampling_fps)
        ):
            yield gone_at, (sighting, True)


def _cvat_meta(video_name: str, size: tuple[int, int], frame_count: int, labels: list[str]) -> Element:
    meta = Element("meta")
    name, last_frame = _legal(video_name), frame_count - 1
    task = _add(meta, "task", name=name, size=frame_count, mode="interpolation", start_frame=0, stop_frame=last_frame)
    _add(task, "original_size", width=size[0], height=size[1])
    listed = _add(task, "labels")
    for label in labels:
        attributes = _add(_add(listed, "label", name=label, type="rectangle"), "attributes")
        for attribute in _ATTRIBUTES:
            _add(attributes, "attribute", name=attribute, mutable=True, input_type="text", default_value="", values="")
    return meta


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        SubElement(element, child).text = str(text)
    return element


def _legal(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
