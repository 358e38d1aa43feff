"""Does EtC learn when things happen from no times at all? The ablation, on generated features.

python -m benchmarks.planted_events [--base cpl] [--seeds 3]
"""

import argparse
from statistics import fmean

import numpy as np

from vidsg_core.schemas.locate import LocatorTrainingOptions
from vidsg_testing.planted_events import SMALL, held_out_ious, train

ABLATION = {
    "base": {"mutual_weight": 0, "contrastive_weight": 0},
    "+mutual": {"contrastive_weight": 0},
    "+contrastive": {"mutual_weight": 0},
    "all": {},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--base", choices=["cpl", "cnm", "mil"], default="cpl")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--videos", type=int, default=3000)
    parser.add_argument("--rows", nargs="+", choices=ABLATION, default=list(ABLATION))
    arguments = parser.parse_args()
    print(f"| {arguments.base} | R1@0.5 | by seed | R1@0.7 | mIoU |\n|---|---|---|---|---|")
    for name in arguments.rows:
        settings = SMALL | ABLATION[name] | {"base": arguments.base}
        runs = [LocatorTrainingOptions(**settings, seed=seed) for seed in range(arguments.seeds)]
        ious = np.array([held_out_ious(train(options, arguments.videos), 300) for options in runs])
        recalls = 100 * (ious >= 0.5).mean(axis=1)
        by_seed = ", ".join(f"{recall:.0f}" for recall in recalls)
        figures = f"{100 * (ious >= 0.7).mean():.1f} | {100 * ious.mean():.1f}"
        print(f"| {name} | {fmean(recalls):.1f} | {by_seed} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
