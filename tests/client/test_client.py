import asyncio
import io
import signal
import subprocess
import sys
import threading
import tomllib

import httpx2
import numpy as np
import pytest
from PIL import Image

import vidsg
from vidsg import AsyncClient, Client, FailedVideo
from vidsg.frames import write_frames
from vidsg_media.decode import FrameSampler
from vidsg_testing.servers import ROOT, Deployment, wait_until
from vidsg_testing.stand_ins import PROGRAM


def test_a_prediction_is_typed_and_converts(client, folder):
    graph = client.predict("cat.jpg", metadata={"camera": 2})
    assert (graph.video.name, graph.video.metadata) == ("cat.jpg", {"camera": 2})
    assert graph.to_pandas()[["subject_label", "predicate"]].values.tolist() == [["person", "holding"]]
    assert [edge["end_s"] for *_, edge in graph.to_networkx().edges(data=True)] == [1]
    assert graph.to_networkx(time_s=0.4).nodes[0]["box"] == graph.frames[1].objects[0].box
    assert list(client.predict("cat.jpg", metadata={"events": []}).to_pandas()) == list(graph.to_pandas())


def test_an_open_file_and_a_stored_video_stand_for_a_path(client, folder):
    stored = client.add("cat.jpg", dataset=None, captions="A cat.")
    assert [caption.text for caption in stored.captions] == ["A cat."]
    graphs = [client.predict(video) for video in ("cat.jpg", io.BytesIO((folder / "cat.jpg").read_bytes()), stored)]
    assert graphs[0].frames == graphs[1].frames == graphs[2].frames
    assert client.graph(stored.id) == graphs[2]


def test_a_thousand_captions_and_a_vocabulary_as_a_dictionary_are_taken(client, folder):
    texts = [f"Caption {number}." for number in range(1000)]
    video = client.add("cat.jpg", dataset=None, captions=texts)
    assert [caption.text for caption in video.captions] == texts
    assert client.predict(video, vocabulary={"objects": ["cat"], "predicates": ["on"]}).frames


def test_a_stale_change_of_captions_is_refused(client, folder):
    seen = client.add("cat.jpg", dataset=None, absent="stirring")
    latest = client.add_caption(seen.id, "A cat.")
    with pytest.raises(vidsg.Stale):
        client.set_captions(seen.id, [], version=seen.version)
    assert (latest.absent, client.set_absent(seen.id, [], version=latest.version).absent) == (["stirring"], [])


@pytest.mark.parametrize(
    ("video", "options", "error"),
    [
        ("empty.mp4", {}, vidsg.UnreadableMedia),
        ("gone.mp4", {}, vidsg.InvalidInput),
        ("cat.jpg", {"model": "absent"}, vidsg.NotFound),
        ("cat.jpg", {"fps": -1}, vidsg.InvalidInput),
        ("cat.jpg", {"metadata": {"fail_until": "/absent"}}, vidsg.UnreadableMedia),
        ("cat.jpg", {"modle": "default"}, TypeError),
    ],
)
def test_errors_are_typed(client, folder, video, options, error):
    with pytest.raises(error):
        client.predict(video, **options)


def test_the_async_client_and_the_blocking_one_agree(server, client, folder):
    paths = ["cat.jpg", "empty.mp4", "cup.jpg"]

    async def predict():
        async with AsyncClient(server) as async_client:
            blocking = list(client.predict_many(paths))  # inside a running loop, as in a notebook
            return blocking, [result async for result in async_client.predict_many(paths)]

    for results in asyncio.run(predict()):
        assert [(r.video.path, isinstance(r, FailedVideo)) for r in results] == [(p, p == "empty.mp4") for p in paths]
    assert {name for name in dir(AsyncClient) if name[0] != "_"} - {"url"} <= set(dir(Client))


def test_cancelling_a_task_cancels_its_job(server, client, folder):
    async def start_and_cancel():
        seen = asyncio.Queue()
        async with AsyncClient(server, on_progress=seen.put_nowait) as async_client:
            task = asyncio.create_task(async_client.predict("cat.jpg", metadata={"work_until": "/absent"}))
            job = await seen.get()
            task.cancel()
            await asyncio.wait([task])
            return job

    assert client.job(asyncio.run(start_and_cancel()).id).state == "cancelled"


def test_ctrl_c_cancels_the_job_and_leaves_the_client_usable(server, folder):
    seen = []

    def interrupt(job):
        seen.append(job)
        if len(seen) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with Client(server, on_progress=interrupt) as client:
        with pytest.raises(KeyboardInterrupt):
            client.predict("cat.jpg", metadata={"work_until": "/absent"})
        assert client.job(seen[0].id).state == "cancelled"
        assert client.predict("cat.jpg").frames


def test_a_request_whose_answer_is_lost_is_sent_again_and_makes_one_job(client, folder, monkeypatch):
    send, lost = httpx2.AsyncClient.send, []

    async def lose_the_first_answer(self, request, **options):
        response = await send(self, request, **options)
        if request.method == "POST" and not lost:
            lost.append(await response.aread())
            raise httpx2.ReadError("lost")
        return response

    before = len(list(client.jobs()))
    monkeypatch.setattr(httpx2.AsyncClient, "send", lose_the_first_answer)
    assert client.predict("cat.jpg").video.width == Image.open("cat.jpg").width
    assert lost and len(list(client.jobs())) == before + 1


def test_a_key_from_the_command_line_opens_a_server_and_waiting_outlasts_a_restart(folder):
    with Deployment(folder / "server", {}, program=PROGRAM) as deployment:
        url, made = str(deployment.http.base_url), [*PROGRAM, "keys", "create"]
        key = subprocess.run(made, env=deployment.environment, cwd=ROOT, capture_output=True, text=True).stdout
        with Client(url) as stranger, pytest.raises(vidsg.Unauthorized):
            stranger.predict("cat.jpg")
        with Client(url, api_key=key) as client:
            job = client.start_prediction("cat.jpg", metadata={"work_until": str(folder / "go")})
            wait_until(lambda: client.job(job.id).state == "running")
            deployment.gateway.stop()
            (folder / "go").touch()
            deployment.gateway.start()
            assert client.result(job, vidsg.SceneGraph).frames


def test_an_embedded_client_that_is_never_closed_lets_python_exit():
    program = "from vidsg import Client; client = Client(); print(next(client.models()).name)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.stderr, result.returncode) == ("default\n", "", 0)


@pytest.mark.parametrize("fps", [0.1, 2, 3, 7.5, 29.97])
@pytest.mark.parametrize("count", [1, 40])
def test_frames_in_memory_reach_the_sampler_exactly(fps, count):
    frames = np.random.default_rng(0).integers(0, 256, (count, 33, 47, 3), np.uint8)
    write_frames([Image.fromarray(frames[0]), *frames[1:]], fps, file := io.BytesIO())
    sampled = [frame.pixels for frame in FrameSampler(file, "frames", fps=fps, max_side_px=768)]
    assert np.array_equal(sampled, frames)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "no frames"),
        ([np.zeros((8, 8, 3))], "Frame 0 is float64"),
        ([np.zeros((8, 8, 3), np.uint8), np.zeros((9, 8, 3), np.uint8)], "Frame 1 is 8x9"),
    ],
)
def test_wrong_frames_are_named(client, frames, message):
    with pytest.raises(vidsg.InvalidInput, match=message):
        client.predict_frames(frames)


def test_the_client_alone_asks_for_the_same_versions_as_the_whole():
    whole, alone = (tomllib.loads((path / "pyproject.toml").read_text())["project"] for path in (ROOT, ROOT / "client"))
    assert alone["version"] == whole["version"]
    assert set(alone["dependencies"]) < set(whole["dependencies"])
