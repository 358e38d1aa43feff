import io
import os
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from vidsg_core.errors import InvalidInput, Unavailable, UnreadableMedia
from vidsg_media.decode import FrameSampler
from vidsg_media.live import LiveSampler
from vidsg_testing.samples import write_sound, write_walk
from vidsg_testing.servers import find_program, free_port
from vidsg_testing.streams import RtspServer


def sampler(source, note=pytest.fail):
    return LiveSampler(str(source), fps=4, max_side_px=240, note=note)


@pytest.fixture
def web(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("through", ["pipe", "http"])
def test_a_stream_gives_the_frames_that_its_file_does_and_ends(through, tmp_path, web):
    video, source = write_walk(tmp_path / "walk.mkv"), f"{web}/walk.mkv"
    if through == "pipe":
        os.mkfifo(source := tmp_path / "pipe")
        threading.Thread(target=source.write_bytes, args=(video.read_bytes(),), daemon=True).start()
    with video.open("rb") as file:
        expected = list(FrameSampler(file, video.name, fps=4, max_side_px=240))
    frames = list(sampler(source))
    assert [frame.time_s for frame in frames] == [frame.time_s for frame in expected]
    assert all(np.array_equal(live.pixels, stored.pixels) for live, stored in zip(frames, expected, strict=True))


def test_an_mjpeg_camera_is_timed_by_when_its_pictures_come(web, monkeypatch):
    Image.new("RGB", (16, 16)).save(jpeg := io.BytesIO(), "JPEG")
    part = b"--a\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (jpeg.tell(), jpeg.getvalue())

    def send_five_a_second(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=a")
        handler.end_headers()
        with suppress(OSError):
            while handler.wfile.write(part):
                sent.append(time.sleep(0.2))

    sent = []
    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", send_five_a_second)
    assert list(islice(sampler(web), 7))[-1].time_s == 1.5
    assert len(sent) < 1.5 * 25


def test_bad_sources_are_named_with_their_cause_and_no_password(tmp_path, web):
    write_sound(tmp_path / "sound.wav")
    (tmp_path / "page.html").write_text("<p>Hello</p>")
    for source, kind, cause in [
        (f"rtsp://admin:secret@127.0.0.1:{free_port()}/a", Unavailable, "refused"),
        (f"{web}/missing.ts", Unavailable, "404"),
        (f"{web}/sound.wav", UnreadableMedia, "only sound"),
        (f"{web}/page.html", UnreadableMedia, "not a video"),
        ("gopher://127.0.0.1/a", InvalidInput, "schemes"),
    ]:
        with pytest.raises(kind, match=cause) as caught:
            next(iter(sampler(source)))
        assert "secret" not in str(caught.value)


@pytest.mark.skipif(not (find_program("mediamtx") and find_program("ffmpeg")), reason="needs mediamtx and ffmpeg")
def test_time_goes_on_through_a_restart_of_an_rtsp_source(tmp_path):
    video, notes = tmp_path / "camera.mp4", []
    make = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=d=2:r=10", "-pix_fmt", "yuv420p", "-g", "5", video]
    subprocess.run(make, check=True)
    with RtspServer(tmp_path) as server, server.camera(video) as camera:
        frames = iter(sampler(server.url, notes.append))
        times_s = [frame.time_s for frame in islice(frames, 2)]
        camera.kill()
        camera.start()
        while len(notes) < 2:
            times_s.append(next(frames).time_s)
        frames.close()
    assert "Reconnecting" in notes[0]
    assert "is back" in notes[1]
    assert times_s[:2] == [0, 0.25]
    assert (np.diff(times_s) > 0).all()
    assert times_s[-1] - times_s[-2] > 0.25
