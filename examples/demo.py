"""Predict on a video, print its events and draw its graph into demo/. With no argument, make a sample."""

import sys
from pathlib import Path

import av
from PIL import Image
from skimage import data

from vidsg import Client, VidsgError
from vidsg.cli.display import ProgressBars, stdout
from vidsg.cli.views import graph_view

OUTPUT = Path("demo")
SIDE_PX = 512
FPS = 24
SHOT_S = 2.5


def make_sample(path: Path) -> Path:
    """A slow zoom into each of two photographs: Lav Varshney's (CC0) and NASA's (public domain)."""
    frames_per_shot = round(SHOT_S * FPS)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", rate=FPS, width=SIDE_PX, height=SIDE_PX)
        for pixels in (data.camera(), data.astronaut()):
            photograph = Image.fromarray(pixels).convert("RGB")
            for index in range(frames_per_shot):
                margin_px = 0.04 * SIDE_PX * index / frames_per_shot
                window = (margin_px, margin_px, photograph.width - margin_px, photograph.height - margin_px)
                picture = photograph.resize((SIDE_PX, SIDE_PX), box=window)
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def main() -> None:
    OUTPUT.mkdir(exist_ok=True)
    video = Path(sys.argv[1]) if sys.argv[1:] else make_sample(OUTPUT / "sample.mp4")
    with ProgressBars() as bars, Client(on_progress=bars.show) as client:
        graph = client.predict(video)
        for format in ("png", "mp4"):
            client.export(video, OUTPUT / f"graph.{format}", format=format)
    stdout.print(graph_view(graph))
    print(f"The graph is drawn in {OUTPUT / 'graph.png'} and {OUTPUT / 'graph.mp4'}.")


if __name__ == "__main__":
    try:
        main()
    except VidsgError as error:
        sys.exit(str(error))
