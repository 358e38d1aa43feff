"""EtC's expansion: a description from inside the first boundary becomes the second model's sentence."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vidsg_trainer.locator.examples import Example
from vidsg_vision.locating.network import bounds


def draw_descriptions(
    examples: Sequence[Example], proposals: Tensor, drawn_frames: int, generator: torch.Generator
) -> list[str]:
    """For each proposal [B, 2], one description of one of `drawn_frames` frames spread evenly over it."""
    starts, ends = bounds(proposals.detach().cpu())
    frames = torch.randint(drawn_frames, starts.shape, generator=generator)
    times = starts + (ends - starts) * (frames + 0.5) / drawn_frames
    choices = torch.rand(starts.shape, generator=generator)
    drawn = []
    for example, time, choice in zip(examples, times.tolist(), choices.tolist(), strict=True):
        clips = example.descriptions
        descriptions = clips[min(int(time * len(clips)), len(clips) - 1)]
        drawn.append(descriptions[int(choice * len(descriptions))])
    return drawn
