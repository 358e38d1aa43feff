"""Any open_clip model as the encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from vidsg_core import boxes
from vidsg_core.arrays import unit
from vidsg_core.errors import Unavailable
from vidsg_vision.backbones.cells import Cells, EncodeFrames
from vidsg_vision.backbones.devices import device

# These models share no way of pooling part of a picture. So a cell is the whole frame's embedding
# plus that of a crop around the cell, at the price of ten passes a frame.
CELLS_PER_SIDE = 3
CROP_SHARE = 0.5


class OpenClipEncoder:
    def __init__(self, name: str) -> None:
        """`name` is `ARCHITECTURE/PRETRAINED`, or one of open_clip's `hf-hub:` and `local-dir:` names."""
        try:
            import open_clip
        except ImportError as error:
            raise Unavailable(f"The encoder {name!r} needs the `open-clip` extra of vidsg.") from error
        architecture, _, pretrained = (name, "", "") if ":" in name else name.partition("/")
        try:
            self._model, self._preprocess = open_clip.create_model_from_pretrained(
                architecture, pretrained or None, device=device(), image_resize_mode="squash"
            )
        except (RuntimeError, OSError, ValueError) as error:
            raise Unavailable(f"open_clip could not load {name!r}: {error}") from error
        self._model.eval()
        self._tokenize = open_clip.get_tokenizer(architecture)

    def open_stream(self) -> EncodeFrames:
        return lambda pictures, watched: [self._encode(Image.fromarray(pixels)) for pixels in pictures]

    @torch.inference_mode()
    def _encode(self, picture: Image.Image) -> Cells:
        centres = boxes.centres(boxes.grid_boxes(CELLS_PER_SIDE, CELLS_PER_SIDE))
        areas = boxes.from_centres(centres, np.full(2, CROP_SHARE)).clip(0, 1) * np.tile(picture.size, 2)
        views = [picture] + [picture.resize(picture.size, box=tuple(area)) for area in areas]
        batch = torch.stack([self._preprocess(view) for view in views]).to(device())
        embeddings = self._model.encode_image(batch, normalize=True).float().cpu().numpy()
        return Cells(values=embeddings[:1] + embeddings[1:], logits=np.zeros((len(areas), 1), np.float32))

    def finish(self, pooled: np.ndarray) -> np.ndarray:
        return unit(pooled)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        tokens = self._tokenize(list(texts)).to(device())
        return self._model.encode_text(tokens, normalize=True).float().cpu().numpy()
