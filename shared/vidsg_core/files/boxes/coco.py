"""COCO annotations, whose images are pictures or the frames of one video."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import PureWindowsPath

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from vidsg_core.schemas.given import GivenBoxes, GivenFrame, GivenObject, GivenVideo


class _Image(BaseModel):
    id: int | str
    file_name: str = ""
    width: int | None = None
    height: int | None = None
    video_id: int | str | None = None
    frame: int | None = Field(None, validation_alias=AliasChoices("frame_id", "frame_index"))


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]  # left, top, width and height in pixels
    score: float = 1.0
    iscrowd: bool = False
    track: int | None = Field(
        None, validation_alias=AliasChoices("track_id", "instance_id", AliasPath("attributes", "track_id"))
    )


class _Named(BaseModel):
    id: int | str
    name: str = Field(validation_alias=AliasChoices("name", "file_name"))


class CocoFile(BaseModel):
    images: list[_Image] = Field(min_length=1)
    annotations: list[_Annotation]
    categories: list[_Named]
    videos: list[_Named] = []

    def boxes_of(self, video_name: str) -> GivenBoxes:
        images = [image for image in self.images if PureWindowsPath(image.file_name).name == video_name][:1]
        if images:
            numbers = [0]
        else:
            images = self._frames_of(video_name)
            numbers = _frame_numbers(images)
        if len({(image.width, image.height) for image in images}) > 1:
            raise ValueError(f"no image is named {video_name}, and they differ in size, so they are not its frames")
        frames = [
            GivenFrame(index=number, objects=[self._object(each) for each in self._by_image[image.id]])
            for image, number in zip(images, numbers, strict=True)
        ]
        return GivenBoxes(video=GivenVideo(width=images[0].width, height=images[0].height), unit="pixel", frames=frames)

    def _frames_of(self, video_name: str) -> list[_Image]:
        if not self.videos:
            return self.images
        stem = PureWindowsPath(video_name).stem
        ids = [video.id for video in self.videos if PureWindowsPath(video.name).stem == stem]
        if not ids:
            raise ValueError(f"none of the videos is named {video_name}")
        return self.images if len(self.videos) == 1 else [image for image in self.images if image.video_id == ids[0]]

    @cached_property
    def _by_image(self) -> dict[int | str, list[_Annotation]]:
        by_image = defaultdict(list)
        for annotation in self.annotations:
            if not annotation.iscrowd and min(annotation.bbox[2:]) > 0:
                by_image[annotation.image_id].append(annotation)
        return by_image

    @cached_property
    def _labels(self) -> dict[int | str, str]:
        return {category.id: category.name for category in self.categories}

    def _object(self, annotation: _Annotation) -> GivenObject:
        if annotation.category_id not in self._labels:
            raise ValueError(f"the category {annotation.category_id!r} is not among the `categories`")
        left, top, width, height = annotation.bbox
        return GivenObject(
            id=None if annotation.track is None or annotation.track < 0 else annotation.track,
            label=self._labels[annotation.category_id],
            score=annotation.score,
            box=(left, top, left + width, top + height),
        )


def _frame_numbers(images: list[_Image]) -> list[int]:
    """From 0. Tools differ: most count from 1, unless there is a frame 0."""
    numbers = []
    for image in images:
        in_name = re.findall(r"\d+", PureWindowsPath(image.file_name).stem)
        if image.frame is None and not in_name:
            raise ValueError(f"the image {image.file_name!r} has no `frame_id`, and no frame number in its name")
        numbers.append(int(in_name[-1]) if image.frame is None else image.frame)
    if not numbers or len(set(numbers)) < len(numbers):
        raise ValueError("the images are not one video's frames, each with a number of its own")
    return [number - (min(numbers) > 0) for number in numbers]
