"""A trained locator: its files, and its proposals for a sentence."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel, ValidationError
from torch import Tensor

from vidsg_core.errors import InvalidInput
from vidsg_core.models import DESCRIPTION_FILE, WEIGHTS_FILE, ModelFolder
from vidsg_core.schemas.locate import DEFAULT_LOCATOR_WEIGHT
from vidsg_vision.backbones.devices import device
from vidsg_vision.backbones.settings import network_settings
from vidsg_vision.backbones.words import embed_words
from vidsg_vision.locating.inputs import Lexicon, resample
from vidsg_vision.locating.network import LocatorNetwork, NetworkShape, bounds

COST_TEMPERATURE = 0.1  # Proposals whose costs are this close share the vote.


class LocatorDescription(BaseModel):
    format: Literal[1] = 1
    task: Literal["locate"] = "locate"
    encoder: str
    shape: NetworkShape
    window_s: float
    lexicon: list[str]
    weight: float = DEFAULT_LOCATOR_WEIGHT


@dataclass(frozen=True)
class Locator:
    network: LocatorNetwork
    lexicon: Lexicon
    window_s: float
    weight: float  # of its log scores beside the untrained ones; 0 leaves those as they are

    @torch.no_grad()
    def propose(self, features: Tensor, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Starts and ends [P, 2] as fractions of the window, and log weights [P]. No word is hidden."""
        network, words = self.network, self.lexicon.encode([text], device())
        clips = network.read_clips(resample(features.float(), network.shape.clips)[None].to(device()))
        proposals = network.propose(clips, words)
        costs = network.costs(clips, words, network.masks(proposals))[0]
        spans = torch.stack(bounds(proposals[0]), dim=1)
        return spans.cpu().numpy(), (-costs / COST_TEMPERATURE).log_softmax(dim=0).cpu().numpy()

    def save(self, folder: ModelFolder) -> None:
        description = LocatorDescription(
            encoder=network_settings().encoder,
            shape=self.network.shape,
            window_s=self.window_s,
            lexicon=self.lexicon.words,
            weight=self.weight,
        )
        folder.write(WEIGHTS_FILE, safetensors.torch.save(self.network.state_dict()))
        folder.write(DESCRIPTION_FILE, description.model_dump_json().encode())


def load_locator(folder: ModelFolder) -> Locator:
    try:
        description = LocatorDescription.model_validate_json(folder.read(DESCRIPTION_FILE))
    except ValidationError as error:
        raise InvalidInput("That model does not locate sentences: train one with `--task locate`.") from error
    if description.encoder != network_settings().encoder:
        raise InvalidInput(
            f"The locator was trained on the encoder {description.encoder!r}, "
            f"but VIDSG_ENCODER is {network_settings().encoder!r}."
        )
    network = LocatorNetwork(description.shape)
    network.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS_FILE)))
    lexicon = Lexicon(description.lexicon, embed_words)
    return Locator(network.to(device()), lexicon, description.window_s, description.weight)
