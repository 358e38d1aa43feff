"""Processor time to decode a sampled frame, beside a plain loop that decodes every frame.

python -m benchmarks.decoding VIDEO... [--fps 2]
"""

import argparse
import time
from pathlib import Path

import av
import numpy as np

from vidsg_shared.media.decode import FrameSampler
from vidsg_shared.media.source import ROUNDING_S

MAX_SIDE_PX = 768


def decode_everything(path: Path, fps: float, size: tuple[int, int]) -> list[np.ndarray]:
    pictures: list[np.ndarray] = []
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for frame in container.decode(video=0):
            if frame.time + float(frame.duration * frame.time_base) - ROUNDING_S > len(pictures) / fps:
                pictures.append(frame.to_ndarray(width=size[0], height=size[1], format="rgb24", threads=1))
    return pictures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--fps", type=float, default=2)
    arguments = parser.parse_args()
    print("| video | size | every frame, ms | vidsg, ms | mean difference, of 255 |\n|---|---|---|---|---|")
    for path in arguments.videos:
        with path.open("rb") as file:
            start_s = time.process_time()
            sampler = FrameSampler(file, path.name, fps=arguments.fps, max_side_px=MAX_SIDE_PX)
            sampled = [frame.pixels for frame in sampler]
        middle_s = time.process_time()
        plain = decode_everything(path, arguments.fps, sampler.size)
        plain_ms, our_ms = (1000 * s / len(sampled) for s in (time.process_time() - middle_s, middle_s - start_s))
        difference = np.mean([np.abs(a.astype(np.int16) - b).mean() for a, b in zip(sampled, plain, strict=False)])
        size = f"{sampler.info.width} x {sampler.info.height}"
        print(f"| {path.name} | {size} | {plain_ms:.1f} | {our_ms:.1f} | {difference:.2f} |")


if __name__ == "__main__":
    main()
