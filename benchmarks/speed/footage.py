"""What the parts run on: files drawn from folders, or generated ones."""

import random
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vidsg_testing import samples

ROOM = {"cup": (0.6, 0.6, 0.9, 0.95), "flower": (0.05, 0.05, 0.3, 0.35)}
SUBJECTS = ("person", "photographer", "cat")


def file_sets(folders: list[Path], most: int | None, scratch: Path) -> dict[str, list[Path]]:
    if not folders:
        return {"generated video": [write_pacing(scratch / "a.mp4", 60)], "generated files": write_files(scratch, 40)}
    listed = {str(folder): sorted(folder.iterdir()) for folder in folders}
    return {name: random.Random(0).sample(paths, len(paths))[:most] for name, paths in listed.items()}


def write_pacing(path: Path, duration_s: int) -> Path:
    """Someone paces past a cup for ten seconds in every minute."""
    shares = (0.5 - 0.5 * np.cos(min(step % 120, 20) * np.pi / 10) for step in range(2 * duration_s))
    frames = (samples.compose(ROOM | {"person": samples.walking_box(share)}, (480, 270)) for share in shares)
    return samples.write_video(path, frames, fps=2, options={"preset": "veryfast"})


def write_files(folder: Path, count: int) -> list[Path]:
    """Pictures, and every fourth a short clip, each of another size."""
    paths, chance = [], random.Random(0)
    for number in range(count):
        size, subject = (2 * chance.randint(160, 640), 2 * chance.randint(120, 480)), chance.choice(SUBJECTS)
        if number % 4:
            pixels = samples.compose(ROOM | {subject: samples.walking_box(chance.random())}, size)
            paths.append(folder / f"{number}.jpg")
            Image.fromarray(pixels).save(paths[-1])
        else:
            paths.append(samples.write_walk(folder / f"{number}.mp4", subject, fps=2, size=size, still=ROOM))
    return paths


def write_empty_room(path: Path, duration_s: int) -> Path:
    """640 x 360 at 15 frames a second with a sensor's noise: ten seconds are encoded, and repeated."""
    room, noise = samples.compose(ROOM, (640, 360)), np.random.default_rng(0)

    def frames() -> Iterator[np.ndarray]:
        for _ in range(150):
            yield (room + noise.normal(0, 3, room.shape)).clip(0, 255).astype(np.uint8)

    piece = samples.write_video(path.with_stem("piece"), frames(), fps=15, options={"g": "30"})
    with av.open(str(path), "w") as whole:
        for repeat in range(duration_s // 10):
            with av.open(str(piece)) as source:
                stream = whole.streams[0] if repeat else whole.add_stream_from_template(source.streams[0])
                for packet in filter(lambda packet: packet.size, source.demux()):
                    shift = int(10 * repeat / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    whole.mux(packet)
    return path
