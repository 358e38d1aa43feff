import io
from itertools import combinations

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageColor

from vidsg_core.boxes import intersection
from vidsg_core.schemas.graphs import Action, FrameGraph
from vidsg_media.draw import _sheet_frames, draw_mp4, draw_png
from vidsg_media.layout import Layout
from vidsg_media.overlay import Overlay, colour_of
from vidsg_media.preview import thumbnail, write_playable
from vidsg_testing.encodings import DURATION_S, SIZE, VIDEOS, scene
from vidsg_testing.samples import walking_box, write_picture, write_sound, write_walk


def graph(time_s, box, predicate="holding", other_box=(0.02, 0.05, 0.1, 0.15), label="cup"):
    objects = [{"id": 2, "label": "person", "box": box}, {"id": 3, "label": label, "box": other_box}]
    relations = [{"subject": 2, "predicate": predicate, "object": 3}]
    return FrameGraph(time_s=time_s, objects=objects, relations=relations)


def run(write, path, *arguments):
    output = io.BytesIO()
    with path.open("rb") as file:
        write(file, path.name, *arguments, output)
    output.seek(0)
    return output


def right_edge(pixels, object_id):
    """Of an object's box, as a fraction of the width, or None when none is drawn."""
    rows = pixels[len(pixels) * 6 // 10 : len(pixels) * 8 // 10].astype(int)
    painted = (np.abs(rows - ImageColor.getrgb(colour_of(object_id))).sum(-1) < 130).mean(0) > 0.8
    return np.flatnonzero(painted).max() / pixels.shape[1] if painted.any() else None


def test_boxes_glide_between_samples_on_a_rotated_video_and_vanish_after_them(tmp_path):
    graphs = (graph(tick / 2, walking_box(tick / 2 / DURATION_S)) for tick in range(5))
    output = run(draw_mp4, VIDEOS["rotated 90"](tmp_path), graphs)
    assert output.getvalue().index(b"moov") < output.getvalue().index(b"mdat")
    with av.open(output) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 800, 600)
        edges = [right_edge(frame.to_ndarray(format="rgb24"), 2) for frame in container.decode(video=0)]
    assert edges[:21] == pytest.approx([walking_box(index / 30)[2] for index in range(21)], abs=0.006)
    assert edges[25:] == [None] * 5


def test_a_picture_is_drawn_once_and_a_video_as_a_sheet(tmp_path):
    picture = Image.open(run(draw_png, write_picture(tmp_path / "a.jpg"), [graph(0, (0.3, 0.3, 0.7, 0.9))]))
    assert picture.size == (800, 800)
    assert right_edge(np.asarray(picture), 2) == pytest.approx(0.7, abs=0.005)
    video = write_walk(tmp_path / "a.mp4", duration_s=4)
    sheet = Image.open(run(draw_png, video, [graph(tick / 2, walking_box(0)) for tick in range(8)]))
    assert (sheet.width // 720, sheet.height // 540) == (3, 2)


def test_the_sheet_shows_a_brief_event_of_a_long_video():
    frames = (graph(tick, (0, 0, 1, 1), "opening" if tick == 3001 else "holding") for tick in range(5000))
    frames = (
        f.model_copy(update={"relations": []}) if 2900 < f.time_s < 3100 and f.time_s != 3001 else f for f in frames
    )
    chosen = [frame.time_s for frame in _sheet_frames(frames)]
    assert (len(chosen), chosen) == (6, sorted(chosen))
    assert 3001 in chosen


def test_an_action_is_written_by_its_subjects_box_and_gets_onto_the_sheet():
    person = {"id": 1, "label": "person", "box": (0.6, 0.4, 0.9, 0.9)}
    idle = [FrameGraph(time_s=tick, objects=[person], relations=[]) for tick in range(60)]
    acting = idle[33].model_copy(update={"actions": [Action(subject=1, predicate="sitting down")]})
    blank = np.full((600, 800, 3), 128, np.uint8)
    without, drawn = (np.asarray(Overlay((800, 600)).paint(blank, frame)) for frame in (idle[33], acting))
    rows, columns = np.nonzero((without != drawn).any(-1))
    assert 170 < rows.min() < rows.max() < 245
    assert 475 < columns.min() < 580 < columns.max() < 720
    assert acting in _sheet_frames([*idle[:33], acting, *idle[34:]])


boxes = st.tuples(*[st.sampled_from([0, 0.01, 0.3, 0.5, 0.99, 1])] * 4).map(
    lambda v: (min(v[::2]), min(v[1::2]), max(v[::2]), max(v[1::2]))
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(boxes, boxes, st.text(max_size=60), st.sampled_from([(800, 450), (800, 2), (30, 800)]))
def test_any_graph_can_be_painted(box, other_box, text, size):
    blank = np.zeros((size[1], size[0], 3), np.uint8)
    assert np.asarray(Overlay(size).paint(blank, graph(0, box, text, other_box, text))).any()


def test_labels_of_a_crowded_person_do_not_cover_each_other():
    person = np.array([300.0, 60, 500, 440])
    things = [np.array([x, y, x + 50.0, y + 50]) for x, y in [(330, 200), (420, 210), (380, 120), (520, 300)]]
    layout = Layout((800, 450), 20)
    layout.start_frame([person, *things])
    rects = [layout.place_tag(index, box, (60, 20)) for index, box in enumerate([person, *things])]
    for index, thing in enumerate(things):
        rects.append(layout.place_arrow((index, "to"), person, thing, (80, 20))[1])
        rects.append(layout.place_arrow((index, "from"), thing, person, (80, 20))[1])
    assert not any(intersection(a, b) for a, b in combinations(rects, 2))


@pytest.mark.parametrize(("time_s", "index"), [(0, 0), (2.55, 25), (1e6, 29)])
@pytest.mark.parametrize("way", ["late start", "edit list", "GIF", "H.264 in AVI"])
def test_a_thumbnail_shows_its_time(way, time_s, index, tmp_path):
    picture = Image.open(io.BytesIO(thumbnail(io.BytesIO(VIDEOS[way](tmp_path).read_bytes()), "a", time_s)))
    assert np.argmin([np.abs(np.asarray(picture, int) - true).mean() for true in scene()]) == index


def test_a_playable_copy_starts_at_zero_and_keeps_its_sound(tmp_path):
    inputs = VIDEOS["late start"](tmp_path), write_sound(tmp_path / "a.m4a", 2)
    with (
        av.open(str(tmp_path / "both.mkv"), "w") as both,
        av.open(inputs[0]) as video,
        av.open(inputs[1]) as sound,
    ):
        streams = [both.add_stream_from_template(source.streams[0]) for source in (video, sound)]
        for source, stream, delay_s in zip((video, sound), streams, (0, 601), strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.pts += int(delay_s / packet.time_base)
                    packet.dts, packet.stream = packet.pts if delay_s else packet.dts, stream
                    both.mux(packet)
    with av.open(run(write_playable, tmp_path / "both.mkv")) as copy:
        stream = copy.streams.video[0]
        assert (stream.codec_context.width, stream.codec_context.height) == SIZE
        assert (stream.start_time, stream.frames) == (0, 30)
        loudness = np.abs(np.concatenate([frame.to_ndarray()[0] for frame in copy.decode(audio=0)]))
    assert np.argmax(loudness > 0.3) / 48000 == pytest.approx(1, abs=0.1)
