"""The requests that are sent as multipart forms."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_origin

from fastapi import Request, UploadFile, params
from pydantic import Field, Json, model_validator

from vidsg_core.errors import InvalidInput
from vidsg_core.exports.formats import FORMATS
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_core.schemas.api.common import Fps, Name
from vidsg_core.schemas.api.videos import DEFAULT_DATASET
from vidsg_core.schemas.api.work import VocabularyChoice
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.locate import DEFAULT_SPAN_COUNT, MAX_SPAN_COUNT, Query
from vidsg_core.schemas.training import DEFAULT_FPS, DEFAULT_MODEL
from vidsg_core.settings import Settings
from vidsg_gateway.limits import check_vocabulary, read_text_file

if TYPE_CHECKING:
    FormatName = str
else:
    FormatName = Literal["json", *FORMATS]
WithFrames = Annotated[bool, params.Query(alias="frames", description="If not, the JSON's `frames` is empty.")]


def name_of(upload: UploadFile) -> str:
    return upload.filename or "upload"


def refuse_repeats(form: type[Options]) -> params.Depends:
    """Of a field that is sent twice, FastAPI would silently keep the last."""
    single = [name for name, field in form.model_fields.items() if get_origin(field.annotation) is not list]

    async def check(request: Request) -> None:
        sent = await request.form()
        for name in single:
            if len(sent.getlist(name)) > 1:
                advice = " Send many videos to /v1/batches." if name == "video" else ""
                raise InvalidInput(f"{name}: it may be given only once.{advice}")

    return params.Depends(check)


class _VideoDetails(Options):
    path: str | None = Field(None, description="Comes back as `video.path`; by default, the file's name.")
    metadata: Json[dict[str, Any]] | None = Field(None, description="Yours; it comes back in results.")


class _WithVocabulary(Options):
    vocabulary: UploadFile | str | None = Field(
        None, description="A built-in one's name, or your own as a file or as JSON text.", examples=["action-genome"]
    )

    def read_vocabulary(self, settings: Settings) -> VocabularyChoice:
        choice: VocabularyChoice
        if isinstance(self.vocabulary, str) and self.vocabulary.lstrip().startswith(("{", "[")):
            choice = read_vocabulary(self.vocabulary.encode(), "in the request")
        elif isinstance(self.vocabulary, str | None):
            choice = self.vocabulary
        else:
            name = name_of(self.vocabulary)
            choice = read_vocabulary(read_text_file(settings, self.vocabulary.file, name), name)
        check_vocabulary(settings, choice)
        return choice


class PredictSettings(_WithVocabulary):
    model: Name = DEFAULT_MODEL
    fps: Fps = DEFAULT_FPS
    min_score: float | None = Field(
        None, ge=0, le=1, description="By default the graph is a clean one; 0 gives each frame's ranked list."
    )


class OneVideoForm(_VideoDetails):
    video: UploadFile | None = None
    video_id: str | None = Field(None, description="A stored video, in place of the file.")


class PredictForm(PredictSettings, OneVideoForm):
    dataset: Name | None = Field(None, description="Alone, all of its videos. With a file, where to keep that.")
    format: FormatName = "json"

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.video_id is not None) == bool(self.video or self.dataset):
            raise ValueError("give a `video` file, a `video_id` or a `dataset`")
        if self.dataset and not self.video and self.format != "json":
            raise ValueError(f"a data set's result is JSON Lines; get {self.format} from each item of its job")
        return self


class LocateForm(OneVideoForm):
    sentence: Annotated[Query, Field(examples=["she opens the door"])]
    model: Name = DEFAULT_MODEL
    spans: int = Field(DEFAULT_SPAN_COUNT, ge=1, le=MAX_SPAN_COUNT, description="How many to return.")
    fps: Fps = DEFAULT_FPS

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.video_id is None) == (self.video is None):
            raise ValueError("give a `video` file or a `video_id`")
        return self


class VideoForm(_VideoDetails):
    video: UploadFile
    dataset: Name = DEFAULT_DATASET
    keep: bool = Field(True, description="If not, the video joins no data set, and expires.")
    caption: list[str] = Field([], description="Each describes the whole video.", examples=[["A person holds a cup."]])
    captions: list[UploadFile] = Field([], description="Subtitle files, or text files with a caption a line.")
    entry: UploadFile | None = Field(
        None, description="A manifest's line, as JSON. What it has replaces the video's captions and true boxes."
    )


class BatchForm(PredictSettings):
    dataset: Name = DEFAULT_DATASET
    archive: UploadFile | None = Field(None, description="A zip or tar of videos, with a manifest or caption files.")
    video: list[UploadFile] = Field([], description="In place of an archive.")
    captions: list[UploadFile] = Field([], description="Caption files, named as their videos or in the manifest.")
    manifest: UploadFile | None = None
    predict: bool = Field(True, description="If not, the videos are only added to the data set.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if bool(self.archive) == bool(self.video or self.captions):
            raise ValueError("give an `archive`, or `video` files")
        return self


class EvaluationForm(_WithVocabulary):
    truth: UploadFile = Field(description="JSON Lines of true graphs, or of true moments.")
    predictions: UploadFile = Field(description="The output of `predict --min-score 0`, or of `locate`.")
    options: Json[EvaluationOptions] | None = None


class ModelForm(Options):
    file: UploadFile = Field(description="An exported model.")
    name: Name | None = Field(None, description="By default, the name that it was exported under.")
    replace: bool = False
