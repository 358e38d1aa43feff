"""How pseudo-labels are made and a graph model is trained."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from vidsg_core.schemas.alignment import AlignmentOptions
from vidsg_core.schemas.assessment import Assessment
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.parsing import ParsingOptions

DEFAULT_FPS = 2.0
DEFAULT_MODEL = "default"

Ends = Literal["start", "end", "both"]


class GroundingOptions(Options):
    """How triplets get their boxes."""

    choice: Literal["interaction", "score"] = Field(
        "interaction", description="`score` is NL-VSGG's rule: the best person and every matching object."
    )
    negative_percent: float = Field(
        15, ge=0, le=100, description="PLM's alpha: the share of receding pairs given negative predicates."
    )
    not_looking_at: Ends = Field("both", description="Which ends of a stretch get `not looking at`.")
    not_contacting: Ends = Field("end", description="Which ends of a stretch get other negative predicates.")


class LabelOptions(Options):
    fps: float = Field(DEFAULT_FPS, gt=0, le=60)
    parsing: ParsingOptions = Field(default_factory=ParsingOptions)
    alignment: AlignmentOptions = Field(default_factory=AlignmentOptions)
    grounding: GroundingOptions = Field(default_factory=GroundingOptions)


def _false_as_word(value: Any) -> Any:
    """`--set` reads values as JSON, where `false` is no word."""
    return "false" if value is False else value


# NL-VSGG's settings, where they differ from the defaults.
NL_VSGG = {
    "actions": False,
    "prior": False,
    "restraint": 0,
    "unmentioned": "false",
    "union_box": True,
    "relabel": False,
    "width": 1936,
    "epochs": 2,
    "learning_rate": 1e-5,
    "clips_per_step": 1,
    "validation_share": 0,
}


class GraphTrainingOptions(Options):
    preset: Literal["vidsg", "nl-vsgg"] = Field("vidsg", description="Fills in every field that is not given.")
    actions: bool = Field(True, description="Off, only the relation network says what is done.")
    prior: bool = Field(True, description="Off, the relation network does not start from general knowledge.")
    restraint: float = Field(0.3, ge=0, description="The penalty for overruling general knowledge on a predicate.")
    unmentioned: Annotated[Literal["uncertain", "false"], BeforeValidator(_false_as_word)] = Field(
        "uncertain", description="What a predicate counts as when the captions leave it out."
    )
    union_box: bool = Field(False, description="A pair's feature is that of the box around both objects.")
    architecture: Literal["sttran", "dsg-detr"] = "sttran"
    temporal: bool = Field(True, description="Off, the network sees neither motion nor other frames.")
    width: int = Field(256, ge=16, le=4096, multiple_of=8, description="NL-VSGG's networks are 1936 wide.")
    epochs: int = Field(12, ge=0, le=1000, description="At most; with 0, only the prior is re-estimated.")
    learning_rate: float = Field(4e-4, gt=0, le=1)
    clips_per_step: int = Field(8, ge=1, le=1024, description="At most. A clip is up to 32 frames of one video.")
    validation_share: float = Field(0.12, ge=0, le=0.5, description="Of the videos, held out to stop early.")
    patience: int = Field(3, ge=1, description="Epochs without a better validation loss before stopping.")
    relabel: bool = Field(True, description="After the first epoch, the model chooses each caption's boxes.")
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return NL_VSGG | given if isinstance(given, dict) and given.get("preset") == "nl-vsgg" else given


class EpochFigures(BaseModel):
    epoch: int
    training_loss: float
    validation_loss: float | None


class GraphTrainingReport(BaseModel):
    """What the trainer adds to a model card."""

    training_videos: int
    validation_videos: int
    labelled_frames: int
    labels_per_predicate: dict[str, int]
    unmapped_words: dict[str, int] = Field(description="Caption words that the vocabulary lacks.")
    unfound_objects: dict[str, int] = Field(description="Objects that captions name but no box was found for.")
    epochs: list[EpochFigures]
    best_epoch: int = Field(description="The epoch whose weights were kept; 0 is the prior alone.")
    assessment: Assessment | None = Field(None, description="Null for a model trained by vidsg 0.1.")
