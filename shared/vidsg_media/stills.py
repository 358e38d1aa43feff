"""Pictures, and animated GIF, PNG and WebP, through Pillow."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, Self

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError
from pillow_heif import register_heif_opener

from vidsg_core.errors import TooLarge, UnreadableMedia
from vidsg_media.limits import MediaLimits
from vidsg_media.source import Render, VideoInfo

register_heif_opener()

_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
_FORMATS = ("JPEG", *_ANIMATED_FORMATS, "HEIF", "BMP", "TIFF", "PPM", "JPEG2000")
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError)


class PictureSource:
    def __init__(self, image: Image.Image, name: str, limits: MediaLimits) -> None:
        limits.check_size(name, *image.size)
        self._image, self._name = image, name
        width, height = image.size
        if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS_ORIENTATIONS and image.format != "TIFF":
            width, height = height, width  # Pillow has already turned a TIFF's size.
        is_still = not (image.format in _ANIMATED_FORMATS and getattr(image, "is_animated", False))
        self.info = VideoInfo(0.0 if is_still else None, width, height, is_still=is_still)
        self.duration_s, self.partial = 0.0, False

    @classmethod
    def open(cls, file: BinaryIO, name: str, limits: MediaLimits) -> Self | None:
        """None when the file is not a picture."""
        try:
            return cls(Image.open(file, formats=_FORMATS), name, limits)
        except UnidentifiedImageError:
            return None
        except Image.DecompressionBombError as error:
            raise TooLarge(f"{name} has too many pixels: {error}") from error
        except _DAMAGE as error:
            raise _damaged(name, error) from error

    def pictures(self) -> Iterator[tuple[float, Render]]:
        try:
            if self.info.is_still:
                yield 0.0, self._render_still
                return
            for frame in ImageSequence.Iterator(self._image):
                yield self.duration_s, partial(_render, frame.copy())
                delay_ms = frame.info.get("duration", 0)
                self.duration_s += delay_ms / 1000 if delay_ms > 10 else 0.1  # as browsers play it
        except _DAMAGE as error:
            if not self.duration_s:
                raise _damaged(self._name, error) from error
            self.partial = True

    def close(self) -> None:
        """Pillow holds nothing but memory, and its own `close` would close the file."""

    def _render_still(self, size: tuple[int, int]) -> np.ndarray:
        scale = max(size) / max(self._image.size)
        try:
            # A JPEG can be decoded straight to a half, a quarter or an eighth of its size.
            self._image.draft(None, (int(self._image.width * scale) or 1, int(self._image.height * scale) or 1))
            return _render(self._image, size)
        except _DAMAGE as error:
            raise _damaged(self._name, error) from error


def _damaged(name: str, error: Exception) -> UnreadableMedia:
    return UnreadableMedia(f"{name} is a picture that is damaged or cut short: {error}")


def _render(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB").resize(size, Image.Resampling.BICUBIC, reducing_gap=3))
