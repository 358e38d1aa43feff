"""From a decoded frame to the picture that a player displays."""

import av
import numpy as np
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from vidsg_media.hdr import HDR_TRANSFERS, tone_map


class Display:
    """Applies pixel aspect, rotation, mirroring and colour conversion, as the first frame describes them."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: av.AVRational) -> None:
        side_data = first.side_data.get("DISPLAYMATRIX")
        # A stored point (x, y) is displayed at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist() if side_data else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._x_step, self._y_step = (-1 if x < 0 else 1 for x in ((c, b) if self._transposed else (a, d)))
        size = max(1, round(first.width * (pixel_aspect or 1))), first.height
        self.width, self.height = size[::-1] if self._transposed else size
        self.stored_size = (first.height, first.width) if self._transposed else (first.width, first.height)
        self._reformatter = VideoReformatter()

    def render(self, frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
        width, height = size[::-1] if self._transposed else size
        picture = _top_field(frame) if frame.interlaced_frame else frame
        scaled = self._reformatter.reformat(picture, width, height, "rgb24", interpolation="BILINEAR", threads=1)
        pixels = scaled.to_ndarray()
        if frame.color_trc in HDR_TRANSFERS:
            pixels = tone_map(pixels, frame.color_trc)
        if self._transposed:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: self._y_step, :: self._x_step])


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """One moment of an interlaced frame: its two fields together would comb whatever moves."""
    graph = Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=av.AVRational(1))
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
