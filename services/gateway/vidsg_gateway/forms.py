"""The requests that are sent as multipart forms."""

import hashlib
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Literal, Self, get_origin

from fastapi import Request, UploadFile, params
from pydantic import Field, Json, ValidationError, model_validator

from vidsg_core.errors import InvalidInput
from vidsg_core.exports.formats import FORMATS
from vidsg_core.files.captions import read_caption_text
from vidsg_core.files.text import describe_error
from vidsg_core.files.vocabularies import read_vocabulary
from vidsg_core.schemas.api.common import Fps, Name, Seconds
from vidsg_core.schemas.api.videos import DEFAULT_DATASET
from vidsg_core.schemas.api.work import CallbackUrl, VocabularyChoice
from vidsg_core.schemas.base import Options
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.evaluation import EvaluationOptions
from vidsg_core.schemas.given import GivenBoxes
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


def hash_file(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while block := file.read(1 << 20):
        digest.update(block)
    file.seek(0)
    return digest.hexdigest()


def refuse_repeats(form: type[Options]) -> params.Depends:
    """Of a field that is sent twice, FastAPI would silently keep the last."""
    single = [name for name, field in form.model_fields.items() if get_origin(field.annotation) is not list]

    async def check(request: Request) -> None:
        sent = await request.form()
        for name in single:
            if len(sent.getlist(name)) > 1:
                advice = " Send many videos to /v1/batches." if name == "video" else ""
                raise InvalidInput(f"`{name}` may be given only once.{advice}")

    return params.Depends(check)


class _WithCaptions(Options):
    caption: list[str] = Field([], description="Each describes the whole video.", examples=[["A person holds a cup."]])
    absent: list[str] = Field([], description="What does not happen in the video.", examples=[["stirring"]])
    replace_captions: bool = Field(
        False, description="The captions, `absent` and true boxes that are sent take the place of those stored."
    )

    def read_captions(self, settings: Settings, files: list[UploadFile]) -> list[Caption]:
        """Those of `caption`, then those of the files."""
        captions = [Caption(text=text.strip()) for text in self.caption if text.strip()]
        for upload in files:
            captions += read_caption_text(read_text_file(settings, upload.file, name_of(upload)), name_of(upload))
        return captions


class VideoSourceForm(_WithCaptions):
    video: UploadFile | None = None
    url: str | None = Field(None, description="In place of the file. It must lie under VIDSG_FETCH_PREFIXES.")
    path: str | None = Field(None, description="Comes back as `video.path`; by default, the file's name.")
    origin: str | None = Field(
        None, pattern=r"^[0-9a-f]{1,64}$", description="A digest of where the file lies, the same under any `path`."
    )
    metadata: Json[dict[str, Any]] | None = Field(None, description="Yours; it comes back in results.")
    captions: list[UploadFile] = Field([], description="Subtitle files, or text files with a caption a line.")
    entry: UploadFile | None = Field(None, description="A manifest's line, as JSON.")

    @property
    def brings_video(self) -> bool:
        return bool(self.video or self.url)

    @model_validator(mode="after")
    def _check_one_file(self) -> Self:
        if self.video and self.url:
            raise ValueError("give a `video` file or a `url`, not both")
        return self


class _StartsJob(Options):
    callback_url: CallbackUrl = None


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


class PredictSettings(_WithVocabulary, _StartsJob):
    model: Name = DEFAULT_MODEL
    fps: Fps = DEFAULT_FPS
    min_score: float | None = Field(
        None, ge=0, le=1, description="By default the graph is a clean one; 0 gives each frame's ranked list."
    )
    replace: bool = Field(
        False, description="Become the stored, searchable prediction even if that was made with other settings."
    )


class OneVideoForm(VideoSourceForm):
    video_id: str | None = Field(None, description="A stored video, in place of the file.")


class PredictForm(PredictSettings, OneVideoForm):
    dataset: Name | None = Field(None, description="Alone, all of its videos. With a file, where to keep that.")
    format: FormatName = "json"
    start_s: Seconds = Field(0, description="Where in a long video to begin. Results keep the whole video's times.")
    end_s: Seconds | None = None
    boxes: UploadFile | str | None = Field(None, description="Your own objects and zones, as a file or as JSON text.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.video_id is not None) == bool(self.brings_video or self.dataset):
            raise ValueError("give a `video` file, a `url`, a `video_id` or a `dataset`")
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError(f"the end, {self.end_s:g} s, must come after the start, {self.start_s:g} s")
        if self.dataset and not self.brings_video:
            if self.format != "json":
                raise ValueError(f"a data set's result is JSON Lines; get {self.format} from each item of its job")
            for name in ("caption", "captions", "absent", "entry", "metadata", "path", "start_s", "end_s"):
                if getattr(self, name):
                    raise ValueError(f"`{name}` is for one video, not for a whole data set")
        return self

    def read_boxes(self, settings: Settings) -> GivenBoxes | None:
        if self.boxes is None:
            return None
        content = self.boxes if isinstance(self.boxes, str) else read_text_file(settings, self.boxes.file, "boxes")
        try:
            return GivenBoxes.model_validate_json(content)
        except ValidationError as error:
            raise InvalidInput(f"The boxes are malformed: {describe_error(error)}.") from error


class LocateForm(OneVideoForm, _StartsJob):
    sentence: Annotated[Query, Field(examples=["she opens the door"])]
    model: Name = DEFAULT_MODEL
    spans: int = Field(DEFAULT_SPAN_COUNT, ge=1, le=MAX_SPAN_COUNT, description="How many to return.")
    fps: Fps = DEFAULT_FPS

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.video_id is not None) == self.brings_video:
            raise ValueError("give a `video` file, a `url` or a `video_id`")
        return self


class VideoForm(VideoSourceForm):
    dataset: Name = DEFAULT_DATASET
    keep: bool = Field(True, description="If not, the video joins no data set, and expires.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if not self.brings_video:
            raise ValueError("give a `video` file or a `url`")
        return self


class BatchForm(PredictSettings, _WithCaptions):
    dataset: Name = DEFAULT_DATASET
    archive: UploadFile | None = Field(None, description="A zip or tar of videos, with a manifest or caption files.")
    url: str | None = Field(None, description="Of an archive or a manifest. It must lie under VIDSG_FETCH_PREFIXES.")
    video: list[UploadFile] = Field([], description="In place of an archive.")
    captions: list[UploadFile] = Field([], description="Caption files, named as their videos or in the manifest.")
    captions_for_all: list[UploadFile] = Field([], description="Caption files that describe every video.")
    manifest: UploadFile | None = Field(None, description="It names files of the batch, URLs or stored videos.")
    predict: bool = Field(True, description="If not, the videos are only added to the data set.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        source_count = sum(map(bool, (self.archive, self.url, self.video or self.captions)))
        if source_count > 1 or not (source_count or self.manifest) or (self.url and self.manifest):
            raise ValueError("give an `archive`, a `url`, or `video` and `captions` files and a `manifest`")
        return self


class EvaluationForm(_WithVocabulary, _StartsJob):
    truth: UploadFile = Field(description="JSON Lines of true graphs, or of true moments.")
    predictions: UploadFile = Field(description="The output of `predict --min-score 0`, or of `locate`.")
    options: Json[EvaluationOptions] | None = None


class ModelForm(Options):
    file: UploadFile = Field(description="An exported model.")
    name: Name | None = Field(None, description="By default, the name that it was exported under.")
    replace: bool = False
