"""A multimodal model that answers prompts about pictures: SmolVLM here, or a configured vision server."""

import base64
import io
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image

from vidsg_core.progress import Progress
from vidsg_platform.chat import LlmSettings
from vidsg_platform.llm import Llm
from vidsg_vision.backbones.checkpoints import Checkpoint
from vidsg_vision.backbones.devices import device, float_dtype
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.model_files import fingerprint
from vidsg_vision.backbones.settings import network_settings

PICTURE_SIDE_PX = 512

Question = tuple[np.ndarray, str]  # A picture, uint8 [H, W, 3], and a prompt


class Describer(Protocol):
    name: str  # differs whenever the answers may

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> list[str]:
        """One text for each question, which may be empty."""


def describer() -> Describer:
    """Loads nothing yet."""
    settings = LlmSettings()
    if settings.llm_vision_model:
        return ServerDescriber(settings, settings.llm_vision_model)
    return LocalDescriber()


class ServerDescriber:
    def __init__(self, settings: LlmSettings, name: str) -> None:
        self._llm = Llm(settings, name)
        self.name = f"{name} {self._llm.fingerprint()[:16]}"

    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> list[str]:
        async def ask(question: Question) -> str:
            pixels, prompt = question
            jpeg = io.BytesIO()
            Image.fromarray(pixels).save(jpeg, "JPEG", quality=90)
            picture = {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"}
            content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": prompt}]
            return await self._llm.ask_text([{"role": "user", "content": content}], max_tokens=max_tokens) or ""

        return self._llm.map(ask, questions, "describing", progress)


class LocalDescriber:
    def __init__(self) -> None:
        self.name = f"{fingerprint(network_settings().describer)} {float_dtype()}"

    @torch.inference_mode()
    def answer(self, questions: Sequence[Question], max_tokens: int, progress: Progress) -> list[str]:
        def report(tokens: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            """Called after each token, so that a cancelled job stops there."""
            progress("describing", 0, len(questions))
            return tokens.new_zeros(len(tokens), dtype=torch.bool)

        processor, model = _local_model()
        chats = [
            [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}]
            for _, prompt in questions
        ]
        inputs = processor(
            text=processor.apply_chat_template(chats, add_generation_prompt=True),
            images=[[Image.fromarray(pixels)] for pixels, _ in questions],
            padding=True,
            return_tensors="pt",
        ).to(device())
        # Seeing a picture costs more than writing about it, so each is seen once for all its prompts.
        pictures = [id(pixels) for pixels, _ in questions]
        _, firsts, repeats = np.unique(pictures, return_index=True, return_inverse=True)
        features = []
        for first in firsts:
            progress("describing", 0, len(questions))
            seen = model.get_image_features(inputs.pixel_values[first : first + 1])
            features.append(seen.pooler_output[0])
        seen.pooler_output = [features[index] for index in repeats]
        tokens = model.generate(
            input_ids=inputs.input_ids,
            attention_mask=inputs.attention_mask,
            mm_encoder_outputs={"image": seen},
            max_new_tokens=max_tokens,
            do_sample=False,
            stopping_criteria=[report],
        )
        return processor.batch_decode(tokens[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)


@load_once
def _local_model() -> tuple[Any, Any]:
    from transformers import AutoModelForImageTextToText, AutoProcessor, logging

    logging.disable_progress_bar()
    folder = Checkpoint(network_settings().describer).folder
    processor = AutoProcessor.from_pretrained(
        folder, do_image_splitting=False, size={"longest_edge": PICTURE_SIDE_PX}, padding_side="left"
    )
    return processor, AutoModelForImageTextToText.from_pretrained(folder, dtype=float_dtype()).to(device())
