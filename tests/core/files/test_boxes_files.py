import json

import numpy as np
import pytest

from vidsg_core.errors import InvalidInput
from vidsg_core.files.boxes.reader import BoxesFile
from vidsg_core.given_frames import VideoFacts, check_made_for, sampled_objects

VIDEO = VideoFacts("yard.mp4", 200, 100, duration_s=1.0, fps=10)
THING = {"id": 7, "label": "person", "box": [0.1, 0.2, 0.4, 0.7]}
FRAME = {"time_s": 0.5, "objects": [THING]}
COCO = {
    "images": [{"id": 4, "file_name": "img1/000006.jpg", "width": 200, "height": 100}],
    "annotations": [{"image_id": 4, "category_id": 1, "bbox": [20, 20, 60, 50], "attributes": {"track_id": 7}}],
    "categories": [{"id": 1, "name": "person"}],
}


def sampled(content, video=VIDEO):
    text = content if isinstance(content, str) else json.dumps(content)
    given = BoxesFile(text.encode(), "boxes").for_video(video.name)
    check_made_for(given, video)
    found = sampled_objects(given, video, np.array([0, 0.5]), fps=2)
    return [(number, thing.id, thing.label, [round(side, 3) for side in thing.box]) for number, thing in found]


@pytest.mark.parametrize(
    "content",
    [
        {"video": {"name": "yard.avi", "width": 400, "height": 200, "duration_s": 1.02}, "frames": [FRAME]},
        {"unit": "pixel", "frames": [{"index": 5, "objects": [THING | {"box": [20, 20, 80, 70]}]}]},
        "\n".join(json.dumps(FRAME | {"video": name}) for name in ("videos/yard.mp4", "videos/other.mp4")),
        COCO,
        "6,7,20,20,60,50,0.9,-1,-1,-1\n",
        "6,7,20,20,60,50,1,1,0.8\n6,8,0,0,9,9,0,1,1\n6,9,0,0,9,9,1,12,1\n",
        "frame;id;x;y;w;h;conf;class\r\n6;7;20,0;20;60;50;0,9;person\r\n",
        "6 7 20 20 60 50",
    ],
)
def test_every_format_gives_the_same_box(content):
    assert sampled(content) == [(1, 7, "person", THING["box"])]


def test_a_picture_gets_its_own_boxes_from_a_coco_file_of_many():
    many = COCO | {"images": [*COCO["images"], {"id": 5, "file_name": "b.jpg", "width": 9, "height": 9}]}
    assert sampled(many, VideoFacts("000006.jpg", 200, 100, 0, 1)) == [(0, 7, "person", THING["box"])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"video": {"name": "other.mp4"}, "frames": [FRAME]}, "they name other.mp4"),
        ({"video": {"width": 100, "height": 100}, "frames": [FRAME]}, "100 x 100"),
        ({"video": {"duration_s": 9}, "frames": [FRAME]}, "for 9 s"),
        (COCO | {"images": [COCO["images"][0] | {"width": 400, "height": 200}]}, "400 x 200"),
        ("600,7,20,20,60,50", "until 59.9 s"),
        ("6,7,900,500,60,50", "outside its frame"),
        ({"frames": [FRAME | {"objects": [THING | {"box": [20, 20, 80, 70]}]}]}, '"unit": "pixel"'),
        ({"frames": [FRAME | {"objects": [THING | {"box": [0.5, 0.5, 0.2, 0.2]}]}]}, "x1 < x2"),
        ({"frames": [FRAME | {"objects": [THING, THING]}]}, "same id"),
        (COCO["annotations"], "COCO results"),
        (COCO | {"categories": []}, "category 1"),
        ("6,7,20,20,60,50\n7,7,20", "line 2"),
        ({"zones": [{"name": "bay"}]}, "either a `box` or a `polygon`"),
        ("", "neither JSON nor"),
        ("{", "not valid JSON"),
    ],
)
def test_wrong_boxes_are_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        sampled(content)
