"""Transformer layers over a flat list of tokens that attend within groups of any size."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = 8


class Groups:
    """Where each token sits when the groups are padded to one length. Only attention itself sees the padding."""

    def __init__(self, keys: np.ndarray, device: torch.device) -> None:
        _, members, counts = np.unique(keys, return_inverse=True, return_counts=True)
        order = np.argsort(members, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - (np.cumsum(counts) - counts)[members[order]]
        self.count, self.length = len(counts), int(counts.max())
        self.places = torch.from_numpy(members * self.length + ranks).to(device)  # [T]
        self.mask = torch.from_numpy(np.arange(self.length) < counts[:, None]).to(device)[:, None, None]

    def attend(self, queries_keys_values: Tensor) -> Tensor:
        """[T, 3 * W] -> [T, W]"""
        padded = queries_keys_values.new_zeros(self.count * self.length, queries_keys_values.shape[1])
        padded = padded.index_copy(0, self.places, queries_keys_values)
        by_head = padded.view(self.count, self.length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)  # [3, G, H, L, W / H]
        # On a CPU, attention over short groups is several times slower in bfloat16.
        with torch.autocast(padded.device.type, enabled=False):
            queries, keys, values = by_head.float().unbind()
            attended = functional.scaled_dot_product_attention(queries, keys, values, attn_mask=self.mask)
        return attended.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, self.places)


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
