"""The text towers of the detector and the encoder. Importing transformers takes seconds, so it is put off."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from vidsg_core.arrays import unit
from vidsg_core.progress import report_progress
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import device, float_dtype

BATCH_SIZE = 48


def quiet_transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()  # It would list every weight of a checkpoint that goes unused.
    transformers.logging.disable_progress_bar()
    return transformers


class TextTower:
    def __init__(self, checkpoint: Checkpoint, class_name: str, projection: torch.Tensor | None = None) -> None:
        transformers = quiet_transformers()
        model = getattr(transformers, class_name).from_pretrained(checkpoint.folder, dtype=float_dtype())
        self._model = model.to(device()).eval()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
        self._projection, self._tokenizing = projection, threading.Lock()  # A call sets the tokenizer's padding.

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], *, pad_fully: bool) -> np.ndarray:
        """[N, D], unit length."""
        pooled = []
        for start in range(0, len(texts), BATCH_SIZE):
            if start:
                report_progress("embedding sentences", start, len(texts))
            with self._tokenizing:
                tokens = self._tokenizer(
                    [text.lower() for text in texts[start : start + BATCH_SIZE]],
                    padding="max_length" if pad_fully else "longest",
                    truncation=True,
                    max_length=self._model.config.max_position_embeddings,
                    return_tensors="pt",
                )
            pooled.append(self._model(**tokens.to(device())).pooler_output.float().cpu())
        embeddings = torch.cat(pooled)
        return unit((embeddings if self._projection is None else embeddings @ self._projection.T).numpy())
