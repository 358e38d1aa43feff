"""What a prediction costs besides its networks: uploading, storing, queueing, saving the result and answering.

    python -m benchmarks.overhead

Stand-ins that take no time replace the networks. Each request brings a 640 x 480 JPEG never seen before.
"""

import io
import statistics
import tempfile
import time
from pathlib import Path

from PIL import Image

from tests import samples
from tests.platform import stand_ins
from tests.platform.calls import Site, ok
from tests.servers import Deployment, Postgres, Redis

REQUESTS = 200


def measure(folder, settings, services):
    jpeg = io.BytesIO()
    Image.fromarray(samples.compose({"person": (0.2, 0.1, 0.8, 0.9)}, (640, 480))).save(jpeg, "JPEG")
    with Deployment(folder, settings, services, stand_ins.PROGRAM) as deployment:
        site, spent_ms = Site(deployment.http), []
        for number in range(REQUESTS):
            started_at = time.perf_counter()
            ok(site.predict(jpeg.getvalue() + number.to_bytes(4), "a.jpg"))
            spent_ms.append(1000 * (time.perf_counter() - started_at))
    cuts = statistics.quantiles(spent_ms, n=20)
    print(f"| {folder.name} | {min(spent_ms):.1f} | {cuts[9]:.1f} | {cuts[18]:.1f} |")


def main():
    print("| ms a request | least | median | 95th percentile |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        measure(Path(name) / "embedded", {}, [])
        settings = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
        measure(Path(name) / "cluster", settings, ["grounder"])


if __name__ == "__main__":
    main()
