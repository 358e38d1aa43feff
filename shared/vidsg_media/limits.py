"""How long and how large a video may be."""

from pydantic import Field

from vidsg_core.errors import TooLarge
from vidsg_core.settings import EnvironmentSettings


class MediaLimits(EnvironmentSettings):
    max_duration_s: float = Field(24 * 3600, gt=0)
    max_pixels: int = Field(150_000_000, gt=0, description="In one frame or picture.")

    def check_duration(self, name: str, duration_s: float) -> None:
        if duration_s > self.max_duration_s:
            raise TooLarge(
                f"{name} is longer than the limit of {self.max_duration_s:g} seconds (VIDSG_MAX_DURATION_S)."
            )

    def check_size(self, name: str, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise TooLarge(f"{name} is {width} x {height}: the limit is {self.max_pixels} pixels (VIDSG_MAX_PIXELS).")
