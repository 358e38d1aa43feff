"""The requests that are sent as JSON and become jobs."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from vidsg_core.schemas.api.common import Name
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.captions import ParsedCaption
from vidsg_core.schemas.locate import DescribeOptions, LocatorTrainingOptions
from vidsg_core.schemas.parsing import ParsingOptions
from vidsg_core.schemas.training import GraphTrainingOptions, LabelOptions
from vidsg_core.schemas.vocabulary import Vocabulary

Task = Literal["graph", "locate"]
VocabularyChoice = Annotated[
    str | Vocabulary | None,
    Field(description="A built-in one's name, or your own. Null keeps the captions' own words."),
]
CallbackUrl = Annotated[
    str | None,
    Field(max_length=2000, description="Is sent a signed message when the job ends. The server must allow it."),
]


class ParseRequest(Options):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"captions": ["A person picks up a cup, then drinks from it."]}]}
    )

    captions: list[str] = Field(min_length=1)
    vocabulary: VocabularyChoice = None
    parsing: ParsingOptions = Field(default_factory=ParsingOptions)
    callback_url: CallbackUrl = None


class ParseResult(BaseModel):
    captions: list[ParsedCaption]
    counts: dict[str, int]


class LabelRequest(LabelOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"datasets": ["kitchen"]}]})

    datasets: list[Name] = Field([], description="Their videos are all used.")
    video_ids: list[str] = Field([], description="Videos to use besides those of the data sets.")
    vocabulary: VocabularyChoice = None
    describe: DescribeOptions | None = Field(
        None, description="Have a multimodal model write captions for videos with none; `{}` switches it on."
    )
    callback_url: CallbackUrl = None

    @model_validator(mode="after")
    def _check_videos(self) -> Self:
        if not self.datasets and not self.video_ids:
            raise ValueError("name at least one of `datasets` and `video_ids`")
        return self


class TrainingRequest(LabelRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "kitchen", "datasets": ["kitchen"]}]})

    name: Name
    task: Task = "graph"
    base: Name | None = Field(None, description="A graph model to go on from.")
    replace: bool = Field(False, description="Take the place of a model of this name once trained.")
    graph: GraphTrainingOptions = Field(default_factory=GraphTrainingOptions)
    locate: LocatorTrainingOptions = Field(default_factory=LocatorTrainingOptions)
