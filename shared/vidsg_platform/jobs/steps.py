"""The steps that jobs are made of, and what each kind of job is asked for."""

import hashlib
from enum import StrEnum

from pydantic import BaseModel, Field

from vidsg_core.event_filter import EventFilter
from vidsg_core.exports.formats import FORMATS
from vidsg_core.schemas.api.work import LabelRequest, VocabularyChoice
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.given import GivenBoxes
from vidsg_core.schemas.locate import DescribeOptions
from vidsg_core.schemas.training import DEFAULT_FPS
from vidsg_core.schemas.vocabulary import Vocabulary
from vidsg_core.vocabulary.builtin import builtin_vocabulary

SERVICES = ("segmenter", "aligner", "grounder", "trainer")


class Step(StrEnum):
    """`service.function` is that function of the service's tasks.py.

    It takes a `Run` and, if it needs one, a request: the fields of the job's request that its annotation has.
    """

    ITEMS = "items"  # no worker runs it: the job waits until each of its videos' own jobs has ended
    PARSE_TEXTS = "segmenter.parse_texts"
    PARSE_VIDEOS = "segmenter.parse_videos"
    EVALUATE_EVENTS = "segmenter.evaluate_events"
    DESCRIBE = "aligner.describe"
    ALIGN = "aligner.align"
    LOCATE = "aligner.locate"
    MATCH = "aligner.match_appearance"
    MATCH_ACTIVITIES = "aligner.match_activities"
    INDEX = "grounder.index_videos"
    PERCEIVE = "grounder.perceive_video"
    PREDICT = "grounder.predict"
    DRAW = "grounder.draw"
    DRAW_GRAPH = "grounder.draw_graph"
    CONVERT = "grounder.convert"
    GROUND = "grounder.ground"
    TRAIN = "trainer.train"
    EVALUATE = "trainer.evaluate_files"


def queue_name(service: str, *, is_long: bool) -> str:
    """Each worker serves both of its queues at once, so short jobs do not wait behind long ones."""
    return f"{service}.long" if is_long else service


def scratch_prefix(job_id: str) -> str:
    """Holds what one step leaves for the next."""
    return f"jobs/{job_id}"


def resolve_vocabulary(choice: VocabularyChoice) -> Vocabulary | None:
    return builtin_vocabulary(choice) if isinstance(choice, str) else choice


def is_drawing(format: str) -> bool:
    return format in FORMATS and FORMATS[format].write is None


class ResultChoice(BaseModel):
    """What any job's request says of its result."""

    model: str | None = None
    format: str = "json"


class SamplingWork(BaseModel):
    fps: float


class PredictWork(BaseModel):
    model: str
    vocabulary: VocabularyChoice
    fps: float
    min_score: float | None
    boxes: GivenBoxes | None = None
    start_s: float = 0
    end_s: float | None = None
    format: str = "json"
    only_missing: bool = False
    replace: bool = False

    @property
    def is_of_a_part(self) -> bool:
        return self.start_s > 0 or self.end_s is not None

    @property
    def is_plain(self) -> bool:
        return (self.vocabulary, self.min_score, self.boxes, self.fps) == (None, None, None, DEFAULT_FPS)

    @property
    def settings_digest(self) -> str:
        """Stored predictions are compared by it, so a newer setting counts only where it is used."""
        used = {name for name in ("boxes", "start_s", "end_s") if getattr(self, name)}
        settings = self.model_dump_json(include={"vocabulary", "fps", "min_score"} | used)
        return hashlib.sha256(settings.encode()).hexdigest()


class Predicted(BaseModel):
    """What predicting leaves as its job's result."""

    graph_id: int


class ExportWork(BaseModel):
    graph_id: int
    format: str
    start_s: float = 0
    end_s: float | None = None
    only: EventFilter = Field(default_factory=EventFilter)


class ParseVideosWork(LabelRequest):
    needs_triplets: bool = False  # the job has nothing else to learn from


class DescribeWork(BaseModel):
    describe: DescribeOptions
    describe_every_video: bool = False  # and not only those with no caption, since EtC learns from descriptions


class LocateWork(BaseModel):
    captions: list[str]  # the one sentence, under the name that parsing reads
    model: str
    fps: float
    span_count: int


class EvaluateWork(BaseModel):
    truth_name: str
    predictions_name: str
    vocabulary: VocabularyChoice
    options: EvaluationOptions
