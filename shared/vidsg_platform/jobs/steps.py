"""The steps that jobs are made of, and what each kind of job is asked for."""

from enum import StrEnum

from pydantic import BaseModel

from vidsg_core.schemas.api.work import LabelRequest, VocabularyChoice
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.given import GivenBoxes
from vidsg_core.schemas.locate import DescribeOptions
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
    DESCRIBE = "aligner.describe"
    ALIGN = "aligner.align"
    LOCATE = "aligner.locate"
    PERCEIVE = "grounder.perceive_video"
    PREDICT = "grounder.predict"
    DRAW = "grounder.draw"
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


class SamplingWork(BaseModel):
    fps: float


class PredictWork(BaseModel):
    model: str
    vocabulary: VocabularyChoice
    fps: float
    min_score: float | None
    boxes: GivenBoxes | None = None
    format: str = "json"
    only_missing: bool = False
    replace: bool = False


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
