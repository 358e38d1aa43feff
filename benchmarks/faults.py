"""Jobs under faults: each must end exactly once, with the result of an undisturbed run.

    python -m benchmarks.faults [--jobs 200] [--faults 15] [--seed 0]

It runs twice: on Postgres and Redis, killing or restarting every part, and embedded, killing the server.
"""

import argparse
import json
import tempfile
from pathlib import Path

from vidsg_testing import samples
from vidsg_testing.faults import compare
from vidsg_testing.servers import Postgres, Redis


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--faults", type=int, default=15)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        folder = Path(name)
        # Twenty clips, met for the first time all through the run, so that faults strike perception too.
        clips = [
            samples.write_walk(folder / f"{n}.mp4", duration_s=1, size=(320 + 2 * n, 180)).read_bytes()
            for n in range(20)
        ]
        requests = [
            {
                "files": {"video": ("walk.mp4", clips[n * len(clips) // options.jobs])},
                "data": {"min_score": n % 10 / 100},
            }
            for n in range(options.jobs)
        ]
        for size, cluster in (("cluster", (postgres, redis)), ("embedded", None)):
            figures = compare(folder / size, requests, options.faults, options.seed, cluster)
            print(json.dumps({"size": size, "faults": options.faults, **figures}), flush=True)


if __name__ == "__main__":
    main()
