"""schemathesis against every route, on Postgres and Redis: no 5xx, and no reply outside the schema.

    python -m benchmarks.fuzz_api [--examples 100] [--seed 0]

Stand-ins take the place of the networks. Half of the generated ids and names are those of stored things.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from vidsg_testing.fuzzing import fuzz
from vidsg_testing.servers import Postgres, Redis


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres, Redis(Path(name)) as redis:
        settings = {"database_url": postgres.new_database(), "broker_url": redis.new_database()}
        sys.exit(fuzz(Path(name), settings, options.examples, options.seed, "examples,coverage,fuzzing"))


if __name__ == "__main__":
    main()
