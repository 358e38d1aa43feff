"""The two ways of looking across frames. Each takes pair tokens [P, W] and gives them back refined."""

import numpy as np
import torch
from torch import Tensor, nn

from vidsg_vision.scoring.network.attention import Dropout, Stack
from vidsg_vision.scoring.network.inputs import CLIP_FRAMES, PairInputs

DEPTH = 3


class SlidingWindows(nn.Module):
    """STTran: windows of two frames. A frame keeps the window that it ends, and a first frame the one it starts."""

    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.stack, self.positions = Stack(width, DEPTH, dropout), nn.Embedding(2, width)

    def forward(self, tokens: Tensor, inputs: PairInputs) -> Tensor:
        frames = inputs.frames
        ends, starts = np.isin(frames - 1, frames), np.isin(frames + 1, frames)
        own_windows = np.where(ends, frames, frames + 1)  # A window is named after its second frame.
        in_two = np.flatnonzero(ends & starts)
        rows = np.concatenate([np.arange(len(frames)), in_two])
        windows = np.concatenate([own_windows, frames[in_two] + 1])
        places = torch.from_numpy((windows == frames[rows]).astype(np.int64)).to(tokens.device)
        copies = tokens.index_select(0, torch.from_numpy(rows).to(tokens.device))
        return self.stack(copies, windows, self.positions(places))[: len(frames)]


class Sequences(nn.Module):
    """DSG-DETR: attention across all of a clip's tokens that share a key, with sinusoidal positions."""

    def __init__(self, width: int, dropout: Dropout, key: str) -> None:
        super().__init__()
        self.stack, self.key = Stack(width, DEPTH, dropout), key

    def forward(self, tokens: Tensor, inputs: PairInputs) -> Tensor:
        clips, steps = np.divmod(inputs.frames, CLIP_FRAMES)
        angles = steps[:, None] / 10_000 ** np.linspace(0, 1, tokens.shape[1] // 2, endpoint=False)
        positions = torch.from_numpy(np.concatenate([np.sin(angles), np.cos(angles)], axis=1)).to(tokens)
        return self.stack(tokens, clips << 32 | getattr(inputs, self.key), positions)
