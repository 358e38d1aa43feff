"""The figures of docs/performance.md, one part at a time. Run it on an idle machine."""

import argparse
import importlib
import os
from pathlib import Path

# Each library reads its variable as it is imported, here and in every process that a part starts.
AVX2_ALONE = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
parser.add_argument("--avx2", action="store_true", help="hold the libraries to AVX2, the baseline's too")
parts = parser.add_subparsers(dest="part", required=True)

ratio = parts.add_parser("ratio", help="frames a second beside the baseline")
ratio.add_argument("--baseline", type=Path, help="another script to compare with, in place of baseline.py")
operations = parts.add_parser("operations", help="arithmetic a frame, counted and not timed")
for part in (ratio, operations):
    part.add_argument("folders", type=Path, nargs="*", help="of videos or pictures; with none, generated ones")
    part.add_argument("--files", type=int, help="draw at most this many from each folder")
parts.add_parser("kernels", help="one layer in float32 and through each int8 kernel")
parts.add_parser("memory", help="a worker's peak and its time").add_argument("load", choices=["files", "hour", "empty"])
guard = parts.add_parser("guard", help="what the savings cost in recall")
guard.add_argument("--every", type=int, default=1, help="score only every Nth picture")
for part in (guard, parts.add_parser("training", help="a training step on a large data set")):
    part.add_argument("data", type=Path, help="the folder that holds charades/ and vcoco/")
    part.add_argument("storage", type=Path, help="a folder for features; what it lacks is perceived")
parts.add_parser("interfaces", help="each operation through the command, HTTP and Python")
parts.add_parser("overhead", help="what HTTP adds to a prediction")

if __name__ == "__main__":
    options = vars(parser.parse_args())
    os.environ.update(AVX2_ALONE if options.pop("avx2") else {})
    importlib.import_module(f"benchmarks.speed.{options.pop('part')}").measure(**options)
