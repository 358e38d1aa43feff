"""What each operation takes through the command line, plain HTTP and the Python client, on a small and a large video.

    python -m benchmarks.interfaces [--large-s 120] [--repeats 3]

All three talk to one warm `vidsg serve`, with the real networks. Each video is perceived once beforehand, which is
reported apart, so the table shows what is left: the rest of the work, and each interface's own cost.
"""

import argparse
import io
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.samples import write_walk
from tests.servers import VIDSG, Deployment
from vidsg import Client

CAPTION = "A woman holds a helmet, then looks at a flag."
QUERY = "she holds a helmet"


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def operations(deployment, client, video):
    """By name: the command's arguments, the same over HTTP, and the same in Python. The data set is the file's stem."""
    http, name = deployment.http, video.stem

    def get(route, **params):
        return http.get(f"/v1/{route}", params=params).raise_for_status()

    def post(route, **request):
        response = http.post(f"/v1/{route}", headers={"Prefer": "wait=3600"}, **request).raise_for_status()
        return get(f"jobs/{response.json()['id']}/result") if response.status_code == 202 else response

    def upload(route, **data):
        with video.open("rb") as file:
            return post(route, data={"path": str(video)} | data, files={"video": file})

    def export(format):
        return (
            f"predict {video} --format {format}",
            lambda: upload("predict", format=format),
            lambda: client.export(video, io.BytesIO(), format=format),
        )

    training = {"datasets": [name], "replace": True, "graph": {"epochs": 2}}
    return {
        "add": (
            f"add {video} --dataset {name} --caption '{CAPTION}'",
            lambda: upload("videos", dataset=name, caption=CAPTION),
            lambda: client.add(video, dataset=name, captions=CAPTION),
        ),
        "predict": (f"predict {video}", lambda: upload("predict"), lambda: client.predict(video)),
        **{f"predict as {format}": export(format) for format in ("csv", "png", "mp4")},
        "predict a data set": (
            f"predict --dataset {name}",
            lambda: post("predict", data={"dataset": name}),
            lambda: list(client.predict_dataset(dataset=name)),
        ),
        "search": (
            f"search person --dataset {name}",
            lambda: get("search", q="person", dataset=name),
            lambda: client.search("person", dataset=name),
        ),
        "locate": (
            f"locate {video} '{QUERY}'",
            lambda: upload("locate", sentence=QUERY),
            lambda: client.locate(video, QUERY),
        ),
        "parse": (
            f"parse '{CAPTION}'",
            lambda: post("parse", json={"captions": [CAPTION]}),
            lambda: client.parse(CAPTION),
        ),
        "label": (
            f"label --dataset {name}",
            lambda: post("labelings", json={"datasets": [name]}),
            lambda: list(client.label(datasets=[name])),
        ),
        "train, 2 epochs": (
            f"train --dataset {name} --name {name} --replace --epochs 2",
            lambda: post("trainings", json=training | {"name": name}),
            lambda: client.train(name, **training),
        ),
        "export a model": (
            f"models export {name} -o {os.devnull}",
            lambda: get(f"models/{name}/export"),
            lambda: client.export_model(name, io.BytesIO()),
        ),
        "list videos": ("videos list", lambda: get("videos"), lambda: list(client.videos())),
        "list models": ("models list", lambda: get("models"), lambda: list(client.models())),
    }


def measure(deployment, client, video, repeats):
    environment = deployment.environment | {"VIDSG_URL": str(deployment.http.base_url)}

    def command(arguments):
        return lambda: subprocess.run(
            [*VIDSG, *shlex.split(arguments)], env=environment, capture_output=True, check=True
        )

    print(f"\n{video.name}: its first prediction took {seconds(lambda: client.predict(video)):.1f} s.\n")
    print("| milliseconds | command line | HTTP | Python |\n|---|--:|--:|--:|")
    for name, (arguments, over_http, in_python) in operations(deployment, client, video).items():
        in_python()  # loads what this operation needs
        ways = (command(arguments), over_http, in_python)
        medians = [statistics.median(seconds(way) for _ in range(repeats)) for way in ways]
        print(f"| {name} |", " | ".join(f"{1000 * median:.0f}" for median in medians), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-s", type=int, default=120)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder), {}) as deployment,
        Client(str(deployment.http.base_url)) as client,
    ):
        client.predict(write_walk(Path(folder) / "warm-up.mp4", "cat", duration_s=1))
        for duration_s in (2, arguments.large_s):
            video = write_walk(Path(folder) / f"{duration_s}s.mp4", duration_s=duration_s, size=(640, 480))
            measure(deployment, client, video, arguments.repeats)


if __name__ == "__main__":
    main()
