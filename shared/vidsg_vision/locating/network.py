"""One network for EtC's three base models: it proposes spans, and scores a span against the sentence.

Shapes: B sentences of up to N words, C clips, P proposals, width W. A proposal is (centre, width) as
fractions of the video.
"""

from typing import Literal, NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional

HEADS = 4
MAX_WORDS = 20
PADDING = -1  # The target of a position that is not scored.
LABEL_SMOOTHING = 0.1
CPL_SIGMAS_PER_WIDTH = 9
CNM_SIGMAS_PER_WIDTH = 10**0.5  # Its mask is exp(-5 (t - c)² / w²).
MATCH_SCALE = 10


class NetworkShape(BaseModel):
    base: Literal["cpl", "cnm", "mil"]
    clip_size: int
    word_size: int
    lexicon_size: int
    width: int
    layers: int
    clips: int
    proposals: int


class Words(NamedTuple):
    vectors: Tensor  # [B, N, word size]
    present: Tensor  # [B, N], false for padding
    targets: Tensor  # [B, N], places in the lexicon; PADDING also for words outside it


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)

    def forward(self, tokens: Tensor, context: Tensor, bias: Tensor | None) -> Tensor:
        """`bias` broadcasts to [B, tokens, context]. The log of a mask there reweights the attention."""
        parts = (self.query(tokens), *self.key_value(context).chunk(2, dim=-1))
        query, key, value = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(query, key, value, None if bias is None else bias[:, None])
        return self.mix(mixed.transpose(1, 2).flatten(2))


class DecoderLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.within, self.across = Attention(width), Attention(width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, tokens: Tensor, bias: Tensor | None, context: tuple[Tensor, Tensor] | None) -> Tensor:
        tokens = self.norms[0](tokens + self.within(tokens, tokens, bias))
        if context:
            tokens = self.norms[1](tokens + self.across(tokens, *context))
        return self.norms[2](tokens + self.feed(tokens))


class Decoder(nn.ModuleList):
    def forward(self, tokens: Tensor, bias: Tensor | None, context: tuple[Tensor, Tensor] | None = None) -> Tensor:
        for layer in self:
            tokens = layer(tokens, bias, context)
        return tokens


class ProposalHead(nn.Module):
    """EtC's equation 1, with each proposal measured from the clips that it points at.

    A linear layer on the appended token alone has to learn every position separately, and on small data
    sets it learns where events usually are instead.
    """

    def __init__(self, width: int, proposals: int) -> None:
        super().__init__()
        self.pointers = nn.Linear(width, proposals)
        self.offsets = nn.Linear(width, 2 * proposals)

    def forward(self, clips: Tensor, appended: Tensor) -> Tensor:
        pointers = self.pointers(clips)  # [B, C, P]
        centres = clip_times(clips.shape[1], clips.device) @ pointers.softmax(dim=1)
        pointed = torch.stack([centres, pointers.sigmoid().mean(dim=1)], dim=-1)  # [B, P, 2]
        return (pointed.logit(eps=1e-4) + self.offsets(appended).view_as(pointed)).sigmoid()


class LocatorNetwork(nn.Module):
    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.mean_clip = nn.Buffer(torch.zeros(shape.clip_size))
        self.clip_projection = nn.Linear(shape.clip_size, shape.width)
        self.read_words = nn.Linear(shape.word_size, shape.width)
        self.clip_positions = nn.Parameter(0.02 * torch.randn(shape.clips, shape.width))
        self.word_positions = nn.Parameter(0.1 * torch.randn(MAX_WORDS, shape.width))
        self.appended, self.first_word, self.hidden_word = (nn.Parameter(torch.randn(shape.width)) for _ in range(3))
        self.clip_decoder = Decoder(DecoderLayer(shape.width) for _ in range(shape.layers))
        self.word_decoder = Decoder(DecoderLayer(shape.width) for _ in range(shape.layers))
        self.proposal_head = ProposalHead(shape.width, shape.proposals)
        self.word_head = nn.Linear(shape.width, shape.lexicon_size)

    def read_clips(self, features: Tensor) -> Tensor:
        """[B, C, clip size] to [B, C, W]. Centring on each video would leak its events into every clip."""
        return self.clip_projection(functional.rms_norm(features - self.mean_clip, self.mean_clip.shape))

    def propose(self, clips: Tensor, words: Words) -> Tensor:
        """Proposals [B, P, 2] from clips that `read_clips` has projected, [B, C, W]."""
        tokens = torch.cat([clips + self.clip_positions, self.appended.expand(len(clips), 1, -1)], dim=1)
        encoded, bias = self._encode(words)
        fused = self.clip_decoder(tokens, None, (encoded, bias))
        return self.proposal_head(fused[:, :-1] * _mean_word(encoded, words), fused[:, -1])

    def masks(self, proposals: Tensor) -> Tensor:
        """[..., 2] to [..., C]"""
        sigmas = CNM_SIGMAS_PER_WIDTH if self.shape.base == "cnm" else CPL_SIGMAS_PER_WIDTH
        return gaussian_masks(proposals[..., 0], proposals[..., 1] / sigmas, self.shape.clips)

    def costs(self, clips: Tensor, words: Words, masks: Tensor, hidden: Tensor | None = None) -> Tensor:
        """How badly each of the masks [B, P, C] suits the sentence, [B, P]. `hidden` [B, N] masks words."""
        if self.shape.base == "mil":
            return -MATCH_SCALE * self._match(clips, words, masks)
        return self._reconstruction_loss(clips, words, masks, hidden)

    def _encode(self, words: Words) -> tuple[Tensor, Tensor]:
        tokens = self.read_words(words.vectors) + self.word_positions[: words.present.shape[1]]
        bias = words.present.float().log()[:, None]
        return self.word_decoder(tokens, bias), bias

    def _match(self, clips: Tensor, words: Words, masks: Tensor) -> Tensor:
        sentence = _mean_word(self._encode(words)[0], words)
        return functional.cosine_similarity(masks @ clips, sentence, dim=-1)

    def _reconstruction_loss(self, clips: Tensor, words: Words, masks: Tensor, hidden: Tensor | None) -> Tensor:
        """Each word is predicted from the masked clips and from those earlier words that are not hidden."""
        (batch, count), length = masks.shape[:2], words.present.shape[1]
        tokens = self.read_words(words.vectors)
        if hidden is not None:
            tokens = torch.where(hidden[..., None], self.hidden_word, tokens)
        tokens = torch.cat([self.first_word.expand(batch, 1, -1), tokens[:, :-1]], dim=1)
        tokens = (tokens + self.word_positions[:length]).repeat_interleave(count, dim=0)  # [B P, N, W]
        causal = torch.ones(1, length, length, device=tokens.device).tril().log()

        bias = (masks.flatten(0, 1)[:, None] + 1e-8).log()  # [B P, 1, C]
        seen = self.clip_decoder((clips + self.clip_positions).repeat_interleave(count, dim=0), bias)
        logits = self.word_head(self.word_decoder(tokens, causal, (seen, bias)))
        targets = words.targets.repeat_interleave(count, dim=0)
        losses = functional.cross_entropy(
            logits.flatten(0, 1),
            targets.flatten(),
            ignore_index=PADDING,
            reduction="none",
            label_smoothing=LABEL_SMOOTHING,
        )
        scored = (words.targets != PADDING).sum(dim=1, keepdim=True).clamp(min=1)
        return losses.view(batch, count, length).sum(dim=-1) / scored


def _mean_word(tokens: Tensor, words: Words) -> Tensor:
    """[B, N, W] to [B, 1, W]"""
    present = words.present[:, None].float()
    return present @ tokens / present.sum(dim=-1, keepdim=True)


def clip_times(clips: int, device: torch.device) -> Tensor:
    return (torch.arange(clips, device=device) + 0.5) / clips


def gaussian_masks(centres: Tensor, sigmas: Tensor, clips: int) -> Tensor:
    """[...] to [..., C], with a peak of 1 however narrow they are."""
    distances = (clip_times(clips, centres.device) - centres[..., None]) / sigmas[..., None].clamp(min=0.25 / clips)
    exponents = -0.5 * distances**2
    return (exponents - exponents.amax(dim=-1, keepdim=True)).exp()


def bounds(proposals: Tensor) -> tuple[Tensor, Tensor]:
    centres, widths = proposals.unbind(dim=-1)
    return (centres - widths / 2).clamp(min=0), (centres + widths / 2).clamp(max=1)
