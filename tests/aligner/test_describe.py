from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image

from vidsg_aligner import describe
from vidsg_aligner.describe import describe_video, key_frames, pending_descriptions, write_captions
from vidsg_core.errors import Unavailable
from vidsg_core.progress import ignore_progress
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_platform.storage import Storage
from vidsg_testing.chat_server import chat_server
from vidsg_testing.samples import compose, write_picture
from vidsg_testing.scenes import perceived
from vidsg_testing.servers import free_port
from vidsg_vision.locating.descriptions import most_alike


class FailingOnce:
    name = "scripted"

    def __init__(self):
        self.batches = 0

    def answer(self, questions, max_tokens, progress):
        self.batches += 1
        if self.batches == 2:
            raise Unavailable("down")
        return [f" Reply {self.batches}.{index}.\nAnd then the" for index in range(len(questions))]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("VIDSG_LLM_VISION_MODEL", "seeing")
    with chat_server(monkeypatch, lambda _: "A rocket stands on its pad.") as server:
        yield server


def run(record, path, options):
    with path.open("rb") as file:
        describe_video(record, file, path.name, options, ignore_progress)


def test_only_frames_that_differ_are_described():
    embeddings = np.eye(3)[[0] * 20 + [1] * 2 + [2] * 8]
    keys = key_frames(embeddings, 10)
    assert [key.span for key in keys] == [(0, 20), (20, 22), (22, 30)]
    assert (embeddings[most_alike(embeddings, [key.frame for key in keys])] == embeddings).all()
    assert [key.span for key in key_frames(embeddings, 1)] == [(0, 20)]


def test_a_failure_keeps_what_was_written(film, slides, monkeypatch):
    record, options = film(("rocket", 0.5), ("cat", 0.5), ("cup", 1)), DescribeOptions()
    writer = FailingOnce()
    monkeypatch.setattr(describe, "describer", lambda: writer)
    monkeypatch.setattr(describe, "BATCH_SIZE", 3)
    assert pending_descriptions(record, options) == 6
    with pytest.raises(Unavailable):
        run(record, slides, options)
    assert pending_descriptions(record, options) == 3
    run(record, slides, options)
    run(record, slides, options)
    captions = write_captions(record, options)
    assert [caption.text for caption in captions] == [f"Reply {run}.{index}." for run in (1, 3) for index in range(3)]
    assert [(caption.start_s, caption.end_s) for caption in captions[::2]] == [(0, 0.5), (0.5, 1), (1, 2)]


def test_a_vision_server_gets_the_frame_and_the_limit(film, slides, server):
    record, options = film(("rocket", 1)), DescribeOptions(max_tokens=9)
    run(record, slides, options)
    assert [caption.text for caption in write_captions(record, options)] == ["A rocket stands on its pad."]
    assert [(request["model"], request["max_tokens"]) for request in server.requests] == [("seeing", 9)] * 2
    with urlopen(server.requests[0]["messages"][0]["content"][0]["image_url"]["url"]) as picture:
        assert np.abs(np.asarray(Image.open(picture), float) - compose({"rocket": (0, 0, 1, 1)})).mean() < 10


def test_an_empty_reply_is_not_kept(film, slides, server):
    record, options = film(("rocket", 1)), DescribeOptions()
    server.answer = lambda _: ""
    with pytest.raises(Unavailable, match="only empty replies"):
        run(record, slides, options)
    answers = iter(["", "Second.", "First."])
    server.answer = lambda _: next(answers)
    run(record, slides, options)
    assert pending_descriptions(record, options) == 1
    run(record, slides, options)
    assert {caption.text for caption in write_captions(record, options)} == {"First.", "Second."}


def test_descriptions_with_other_settings_are_kept_apart(film, slides, server, monkeypatch):
    record, short, long = film(("rocket", 1)), DescribeOptions(max_tokens=8), DescribeOptions(max_tokens=80)
    server.answer = lambda request: f"In {request['max_tokens']}."
    run(record, slides, short)
    run(record, slides, long)
    assert [write_captions(record, options)[0].text for options in (short, long)] == ["In 8.", "In 80."]
    monkeypatch.setenv("VIDSG_LLM_REQUEST", '{"temperature": 1}')
    assert pending_descriptions(record, short) == 2


def test_a_server_that_is_down_is_named(film, slides, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    for name, value in {"URL": f"http://{address}/v1", "VISION_MODEL": "any", "RETRIES": "0"}.items():
        monkeypatch.setenv(f"VIDSG_LLM_{name}", value)
    with pytest.raises(Unavailable, match=address):
        run(film(("cat", 1)), slides, DescribeOptions())


def test_smolvlm_writes_captions(tmp_path):
    path, options = write_picture(tmp_path / "a.png", "cat"), DescribeOptions(max_tokens=12)
    record = perceived(path, storage=Storage(str(tmp_path)))
    run(record, path, options)
    captions = write_captions(record, options)
    assert any("cat" in caption.text.lower() for caption in captions)
    assert all(caption.model_written for caption in captions)
