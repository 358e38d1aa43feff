"""Finding a sentence in a video, describing frames, and training a model that finds sentences."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, model_validator

from vidsg_core.schemas.assessment import Verdict
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.graphs import VideoSummary
from vidsg_core.schemas.training import EpochFigures

DEFAULT_SPAN_COUNT = 5
MAX_SPAN_COUNT = 50
FOUND_SCORE = 0.5
DEFAULT_LOCATOR_WEIGHT = 0.25


def _check_sentence(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError(f"the sentence {text!r} has no words")
    return text


Query = Annotated[str, Field(max_length=2000), AfterValidator(_check_sentence)]


class SpanPart(BaseModel):
    text: str
    start_s: float
    end_s: float


class Span(BaseModel):
    """A half-open span of time."""

    start_s: float
    end_s: float
    score: float = Field(description=f"From 0 to 1; the sentence counts as found from {FOUND_SCORE}.")
    parts: list[SpanPart] = Field([], description="Where each part of a compound sentence happens.")


class LocateResult(BaseModel):
    video: VideoSummary
    model: str
    sentence: str
    found: bool = Field(True, description="Whether it happens at all. If not, `spans` are the nearest misses.")
    spans: list[Span] = Field(description="Best first.")


class DescribeOptions(Options):
    """How much a multimodal model is asked to write about one video."""

    max_frames: int = Field(16, ge=1, le=10_000, description="Only frames that differ are described.")
    prompts: int = Field(2, ge=1, le=5, description="Descriptions a frame; EtC uses 5.")
    max_tokens: int = Field(32, ge=4, le=512, description="The longest description.")


_CHARADES = {
    "mutual_weight": 0.5,
    "contrastive_weight": 0.1,
    "contrastive_margin": 0.15,
    "proposals": 8,
    "diversity_weight": 5,
    "width": 256,
    "layers": 3,
    "clips": 200,
    "window_s": 800,
    "learning_rate": 4e-4,
    "warmup_steps": 400,
}
_ACTIVITYNET = {
    "mutual_weight": 0.25,
    "contrastive_weight": 0.05,
    "negative_pace": 0,
    "overlap": 0.13,
    "ranking_weight": 2,
    "diversity_weight": 0.1,
    "warmup_epochs": 3,
}
# The papers' settings, where they differ from the defaults, which suit a CPU and a few thousand sentences.
PRESETS: dict[str, dict[str, Any]] = {"charades": _CHARADES, "activitynet": _CHARADES | _ACTIVITYNET}


class LocatorTrainingOptions(Options):
    """How EtC trains. A preset fills in every field that is not given."""

    preset: Literal["small", "charades", "activitynet"] = "small"
    base: Literal["cpl", "cnm", "mil"] = "cpl"
    mutual_weight: float = Field(0.5, ge=0, description="EtC's alpha; 0 trains no second model.")
    contrastive_weight: float = Field(1, ge=0, description="EtC's beta; 0 switches that loss off.")
    match_descriptions: bool = Field(True, description="Contrast query-description scores (QDM).")
    match_frames: bool = Field(True, description="Contrast query-frame scores (QFM).")
    flank: float = Field(0.25, gt=0, le=1, description="EtC's tau: a flank as a share of the proposal.")
    contrastive_margin: float = Field(0.5, gt=0, le=1, description="EtC's delta.")
    drawn_frames: int = Field(5, ge=1, description="Frames of a proposal that a description is drawn from.")

    proposals: int = Field(4, ge=1, le=64, description="CNM always has one.")
    negative_pace: float = Field(0.5, ge=0, description="CPL's gamma.")
    overlap: float = Field(0.146, ge=0, description="CPL's lambda.")
    ranking_weight: float = Field(1, ge=0, description="CPL's alpha 1.")
    diversity_weight: float = Field(1, ge=0, description="CPL's alpha 2.")

    width: int = Field(64, ge=8, le=2048, multiple_of=4)
    layers: int = Field(1, ge=1, le=12)
    clips: int = Field(32, ge=8, le=1024, description="A video is pooled to this many steps.")
    window_s: float = Field(90, ge=10, description="Longer videos are read in windows of this length.")

    weight: float = Field(
        DEFAULT_LOCATOR_WEIGHT, gt=0, le=100, description="Of the locator's log scores, beside the untrained ones."
    )
    keep_base: bool = Field(True, description="Use the untrained scores alone unless the locator proves better.")

    epochs: int = Field(30, ge=1)
    warmup_epochs: int = Field(7, ge=0, description="Epochs of the base model alone.")
    batch_size: int = Field(32, ge=2)
    learning_rate: float = Field(2e-3, gt=0)
    warmup_steps: int = Field(30, ge=1)
    validation_share: float = Field(0.1, ge=0, le=0.5, description="Videos held out to choose the epoch.")
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return PRESETS.get(str(given.get("preset")), {}) | given

    @property
    def needs_descriptions(self) -> bool:
        return self.mutual_weight > 0 or (self.contrastive_weight > 0 and self.match_descriptions)


class LocatorAssessment(BaseModel):
    """How a locator compares with the untrained scores, on videos that it did not learn from."""

    verdict: Verdict
    summary: str = Field(description="The verdict and its figures, in a sentence or two.")
    measure: Literal["overlap", "order"] = Field(
        description="Mean IoU with timed captions, or else the share of successive sentences that are put in order."
    )
    held_out_videos: int
    folds: int
    before: float | None = Field(description="A percentage, for the untrained scores.")
    after: float | None
    keeps_base: bool = Field(description="The model answers with the untrained scores alone.")


class LocatorTrainingReport(BaseModel):
    """What the trainer adds to a locator's model card."""

    training_videos: int
    validation_videos: int
    sentences: int
    described_frames: int
    epochs: list[EpochFigures]
    best_epoch: int = Field(description="The epoch whose weights were kept.")
    assessment: LocatorAssessment | None = Field(None, description="Null for a model trained by vidsg 0.1.")
