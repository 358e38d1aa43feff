"""What HTTP adds to a prediction: uploading, storing, queueing, saving the result and answering.

Each file is new, and goes to a warm server and through the grounder's plain functions in turn.
"""

import io
import statistics
import tempfile
import uuid
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.graphs import print_header, print_row
from benchmarks.speed.interfaces import seconds
from vidsg_core.progress import ignore_progress
from vidsg_platform.storage import Storage
from vidsg_testing import samples
from vidsg_testing.calls import Site, ok
from vidsg_testing.servers import Deployment, Postgres, Redis
from vidsg_vision.features.record import FeatureRecord
from vidsg_vision.graphs.model import load_graph_model
from vidsg_vision.graphs.predict import predict_frames
from vidsg_vision.perception.perceive import perceive


def made_new(content: bytes) -> bytes:
    """With an MP4's box of free space at the end, which a JPEG's reader ignores too."""
    return content + (24).to_bytes(4) + b"free" + uuid.uuid4().bytes


def predict_directly(storage: Storage, content: bytes) -> None:
    record = FeatureRecord(storage, uuid.uuid4().hex, 2)
    perceive(record, io.BytesIO(content), "file", ignore_progress)
    list(predict_frames(record, load_graph_model(None, None), None, ignore_progress))


def compare(site: Site, storage: Storage, content: bytes, rounds: int) -> list[float]:
    ways = (partial(predict_directly, storage, content), lambda: ok(site.predict(made_new(content), "file")))
    spent_s = [[seconds(way) for way in ways] for _ in range(1 + rounds)][1:]  # The first loads the networks.
    medians_ms = [1000 * statistics.median(column) for column in zip(*spent_s, strict=True)]
    return [*medians_ms, 100 * statistics.median(served / direct - 1 for direct, served in spent_s)]


def measure() -> None:
    print_header("", "", "plain functions, ms", "HTTP, ms", "% added")
    jpeg = io.BytesIO()
    Image.fromarray(samples.compose({"person": (0.2, 0.1, 0.8, 0.9)}, (640, 480))).save(jpeg, "JPEG")
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        folder = Path(name)
        video = samples.write_walk(folder / "walk.mp4", duration_s=10, size=(640, 480)).read_bytes()
        cluster = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
        for size, settings, services in (("embedded", {}, []), ("cluster", cluster, ["grounder"])):
            with Deployment(folder / size, settings, services) as deployment:
                timed = partial(compare, Site(deployment.http), Storage(str(folder / "direct")))
                print_row(size, "a picture", *timed(jpeg.getvalue(), rounds=30))
                print_row(size, "10 s of video", *timed(video, rounds=5))
