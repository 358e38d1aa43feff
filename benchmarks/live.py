"""`vidsg watch` on a video that is played in real time over RTSP: delay, agreement, memory and a restart."""

import argparse
import json
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from scipy.optimize import linear_sum_assignment

from vidsg_testing.servers import VIDSG, wait_until
from vidsg_testing.streams import RtspServer

DOWN_S = 10
LEAST_TIME_IOU = 0.5


class Watch:
    """The command, with each of its lines and when that came."""

    def __init__(self, url: str) -> None:
        self.lines: list[dict] = []
        self.process = subprocess.Popen([*VIDSG, "watch", url], stdout=subprocess.PIPE)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.lines.append(json.loads(line) | {"came_at": time.monotonic()})

    def of_type(self, kind: str, after: float = 0) -> list[dict]:
        return [line for line in self.lines if line["type"] == kind and line["came_at"] > after]

    def memory_mb(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


def as_camera_sends_it(video: Path, folder: Path) -> Path:
    """H.264 with a key frame each second and no B-frames."""
    encoding = [
        "-an",
        "-c:v",
        "libx264",
        "-pix_fmt",
        "yuv420p",
        "-bf",
        "0",
        "-force_key_frames",
        "expr:gte(t,n_forced)",
    ]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *encoding, folder / "camera.mp4"], check=True)
    return folder / "camera.mp4"


def event_f1(live: list[dict], stored: list[dict], offset_s: float) -> float:
    """Two events agree if they state the same, over times that overlap by half. `offset_s` is the video's start."""

    def agree(a: dict, b: dict) -> bool:
        (first, last), (first_end, last_end) = (sorted([a[key] - offset_s, b[key]]) for key in ("start_s", "end_s"))
        states_same = all(a[key] == b[key] for key in ("subject_label", "predicate", "object_label"))
        return states_same and first_end - last >= LEAST_TIME_IOU * (last_end - first)

    agreeing = np.array([[agree(a, b) for b in stored] for a in live]).reshape(len(live), len(stored))
    return 200 * agreeing[linear_sum_assignment(agreeing, maximize=True)].sum() / max(len(live) + len(stored), 1)


def measure(video: Path, minutes: float, warm_up_s: float, folder: Path) -> None:
    video = as_camera_sends_it(video, folder)
    stored = json.loads(subprocess.run([*VIDSG, "predict", video], check=True, stdout=subprocess.PIPE).stdout)
    duration_s = stored["video"]["duration_s"]
    # A stream can be joined only once it runs, so the video follows a black picture during which `watch` starts.
    padding = ["-vf", f"tpad=start_duration={warm_up_s}:stop_duration=3", "-crf", "10", "-bf", "0", "-g", "25"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *padding, folder / "padded.mp4"], check=True)

    with RtspServer(folder) as server, server.camera(folder / "padded.mp4", loop=False):
        video_at = time.monotonic() + warm_up_s
        watch = Watch(server.url)
        try:
            time.sleep(warm_up_s + duration_s + DOWN_S)
            report_first_pass(watch, stored, video_at)
            report_long_run(watch, server, video, minutes)
        finally:
            watch.process.terminate()
            watch.process.wait()


def report_first_pass(watch: Watch, stored: dict, video_at: float) -> None:
    frames = watch.of_type("frame")
    if not any(frame["objects"] for frame in frames):
        raise SystemExit(f"Nothing was seen in {len(frames)} frames. If `watch` was still starting, raise --warm-up-s.")
    first_live_s, first_stored_s = (
        next(f["time_s"] for f in own if f["objects"]) for own in (frames, stored["frames"])
    )
    offset_s, ended = first_live_s - first_stored_s, watch.of_type("event_ended")
    delays_s = [line["came_at"] - video_at - (line["start_s"] - offset_s) for line in watch.of_type("event_started")]
    print(f"Frames: {len(frames)}, and {sum(frame['skipped'] for frame in frames)} skipped")
    print(f"From an event's start to its line: median {np.median(delays_s):.1f} s, most {max(delays_s):.1f} s")
    f1 = event_f1(ended, stored["events"], offset_s)
    print(f"Agreement with predict: F1 {f1:.0f}, over {len(ended)} live and {len(stored['events'])} stored events")


def report_long_run(watch: Watch, server: RtspServer, video: Path, minutes: float) -> None:
    with server.camera(video):
        restarted_at = time.monotonic()
        first = wait_until(lambda: watch.of_type("frame", restarted_at))[0]
        print(f"After a restart of the source, frames came again in {first['came_at'] - restarted_at:.1f} s")
        for fifth in range(1, 6):
            time.sleep(12 * minutes)
            print(f"Memory after {fifth * minutes / 5:g} minutes: {watch.memory_mb():.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="of half a minute or more, in which someone does something")
    parser.add_argument("--minutes", type=float, default=20, help="how long to follow the memory")
    parser.add_argument("--warm-up-s", type=float, default=30, help="the time that `watch` is given to start")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.video, arguments.minutes, arguments.warm_up_s, Path(folder))


if __name__ == "__main__":
    main()
