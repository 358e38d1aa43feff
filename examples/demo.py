"""Predict on a video, print its events and draw its graph into demo/. With no argument, use the sample."""

import sys
from pathlib import Path

from vidsg import Client, VidsgError
from vidsg.cli.display import ProgressBars, stdout
from vidsg.cli.views import graph_view

OUTPUT = Path("demo")
# From Sports2D, under the BSD 3-Clause licence: see garden.LICENSE.
SAMPLE = Path(__file__).with_name("garden.mp4")


def main() -> None:
    OUTPUT.mkdir(exist_ok=True)
    video = Path(sys.argv[1]) if sys.argv[1:] else SAMPLE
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
