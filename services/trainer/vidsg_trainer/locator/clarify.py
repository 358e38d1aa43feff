"""EtC's two losses that clarify a boundary."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, relu

from vidsg_vision.locating.network import clip_times

EDGE_CLIPS = 0.5  # How soft a window's edge is. A hard edge would give the boundary no gradient.


def mutual_loss(initial: Tensor, expanded: Tensor) -> Tensor:
    """Equation 4: each of two proposals [B, 2] learns from the other."""
    return mse_loss(initial, expanded.detach()) + mse_loss(expanded, initial.detach())


def contrastive_loss(proposals: Tensor, scores: Tensor, *, flank: float, margin: float) -> Tensor:
    """Equations 5 and 6: matching `scores` [B, C] are higher inside a proposal [B, 2] than on each flank."""
    lowest, highest = scores.aminmax(dim=1, keepdim=True)
    scores = (scores - lowest) / (highest - lowest + 1e-6)
    clips = scores.shape[1]
    offsets = torch.tensor([-0.5 - flank, -0.5, 0.5, 0.5 + flank], device=scores.device)
    edges = proposals[:, :1] + proposals[:, 1:] * offsets  # [B, 4]
    past = ((clip_times(clips, scores.device) - edges[..., None]) * clips / EDGE_CLIPS).sigmoid()
    windows = past[:, :-1] - past[:, 1:]  # [B, 3, C]
    # A flank outside the video gets the mean score. With 0, the whole video would be a perfect answer.
    scores = scores - scores.mean(dim=1, keepdim=True)
    before, inside, after = ((windows * scores[:, None]).sum(dim=-1) / (windows.sum(dim=-1) + 0.1)).unbind(dim=1)
    return (relu(before - inside + margin) + relu(after - inside + margin)).mean()
