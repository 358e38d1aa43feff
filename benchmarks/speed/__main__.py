"""Every figure of docs/performance.md. Run it on an idle machine.

    python -m benchmarks.speed DATA STORAGE STOCK_PIPELINE [--only PART...]

STORAGE keeps features between runs for the parts that measure no perception.
"""

import argparse
from pathlib import Path

from benchmarks.speed import guard, interfaces, length, overhead, ratio, training

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", type=Path, help="the folder that holds charades/, clips/, msvd/ and vcoco/")
parser.add_argument("storage", type=Path)
parser.add_argument("stock", type=Path, help="the stock pipeline's script")
PARTS = {
    "ratio": lambda given: ratio.measure(given.data, given.stock),
    "again": lambda given: ratio.measure_again(given.data),
    "guard": lambda given: guard.measure(given.data, given.storage),
    "length": lambda given: length.measure(),
    "training": lambda given: training.measure(given.data, given.storage),
    "interfaces": lambda given: interfaces.measure(),
    "overhead": lambda given: overhead.measure(),
}
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
arguments = parser.parse_args()
for part in arguments.only:
    PARTS[part](arguments)
