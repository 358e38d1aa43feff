"""Transformer layers over a flat list of tokens that attend within groups of any size."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 8
SMALLEST_PADDED = 8


class Groups:
    """Groups of about the same size are padded to one length. Only attention itself sees the padding."""

    def __init__(self, keys: np.ndarray, device: torch.device) -> None:
        _, counts = np.unique(keys, return_counts=True)
        order, starts = np.argsort(keys, kind="stable"), np.cumsum(counts) - counts
        sizes = np.ceil(np.log2(np.maximum(counts, SMALLEST_PADDED)))
        self._batches, real_rows = [], []
        for chosen in (sizes == size for size in np.unique(sizes)):
            steps = np.arange(counts[chosen].max())
            real = steps < counts[chosen, None]  # [G, L]
            rows = order[starts[chosen, None] + steps * real]
            self._batches.append((torch.from_numpy(rows.ravel()).to(device), torch.from_numpy(real).to(device)))
            real_rows.append(np.where(real, rows, len(keys)).ravel())
        self._places = torch.from_numpy(np.argsort(np.concatenate(real_rows))[: len(keys)]).to(device)

    def attend(self, queries_keys_values: Tensor) -> Tensor:
        """[T, 3 * W] -> [T, W]"""
        attended = []
        for rows, real in self._batches:
            padded = queries_keys_values.index_select(0, rows).view(*real.shape, 3, HEADS, -1)
            # On a CPU, attention over short groups is slower in bfloat16.
            with torch.autocast(padded.device.type, enabled=False):
                queries, keys, values = padded.float().permute(2, 0, 3, 1, 4).unbind()  # each [G, H, L, W / H]
                mixed = functional.scaled_dot_product_attention(queries, keys, values, real[:, None, None])
            attended.append(mixed.transpose(1, 2).flatten(2).flatten(0, 1))
        return torch.cat(attended).index_select(0, self._places)


Dropout = Callable[[Tensor], Tensor]


class Layer(nn.Module):
    def __init__(self, width: int, dropout: Dropout) -> None:
        super().__init__()
        self.attention_norm, self.feed_norm, self.dropout = nn.LayerNorm(width), nn.LayerNorm(width), dropout
        self.queries_and_keys, self.values = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, tokens: Tensor, groups: Groups, positions: Tensor | int) -> Tensor:
        normed = self.attention_norm(tokens)
        projected = torch.cat([self.queries_and_keys(normed + positions), self.values(normed)], dim=1)
        tokens = tokens + self.dropout(self.mix(groups.attend(projected)))
        return tokens + self.dropout(self.feed(self.feed_norm(tokens)))


class Stack(nn.Module):
    def __init__(self, width: int, depth: int, dropout: Dropout) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Layer(width, dropout) for _ in range(depth))

    def forward(self, tokens: Tensor, keys: np.ndarray, positions: Tensor | int = 0) -> Tensor:
        """tokens [T, W] with equal `keys` [T] attend to each other. Positions go on queries and keys only."""
        groups = Groups(keys, tokens.device)
        for layer in self.layers:
            tokens = layer(tokens, groups, positions)
        return tokens
