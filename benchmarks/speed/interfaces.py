"""What each operation takes through the command line, plain HTTP and the Python client, on a small and a large video.

All three talk to one warm `vidsg serve`, with the real networks. Each video is perceived once beforehand, so the table
shows what is left: the rest of the work, and each interface's own cost. A command with no server is timed too.
"""

import io
import json
import shlex
import statistics
import subprocess
import tempfile
import time
import zipfile
from contextlib import nullcontext
from functools import partial
from itertools import takewhile
from pathlib import Path

from benchmarks.graphs import print_header, print_row
from benchmarks.speed import housekeeping
from vidsg import Client, TripletCorrection
from vidsg_core.exports.formats import FORMATS
from vidsg_testing.samples import write_walk
from vidsg_testing.servers import VIDSG, Deployment

CAPTION = "A woman holds a helmet, then looks at a flag."
QUERY = "she holds a helmet"
DURATIONS_S = (2, 60)
REPEATS = 3


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def operations(deployment, client, video):
    """By name: a context that gives the command's arguments, the same over HTTP, and the same in Python, or None."""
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

    def listing(kind, in_python):
        return f"{kind} list", lambda: get(kind), lambda: list(in_python())

    def send(route, field, path, **data):
        with path.open("rb") as file:
            return post(route, data=data, files={field: file})

    def evaluate():
        with truth.open("rb") as true, predictions.open("rb") as predicted:
            return post("evaluations", files={"truth": true, "predictions": predicted})

    stored = client.add(video, dataset=name, captions=CAPTION)
    truth, predictions, archive, model = (video.with_suffix(s) for s in (".jsonl", ".json", ".zip", ".vidsg"))
    client.export(video, truth, format="jsonl", min_score=0.05)
    client.export(video, predictions, format="json", min_score=0)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.write(video, video.name)
    fix = TripletCorrection(triplet=("person", "holding", "helmet"), replacement=("person", "holding", "helmet"))
    training = {"datasets": [name], "replace": True, "graph": {"epochs": 2}}
    repeatable = {
        "add": (
            f"add {video} --dataset {name} --caption '{CAPTION}'",
            lambda: upload("videos", dataset=name, caption=CAPTION),
            lambda: client.add(video, dataset=name, captions=CAPTION),
        ),
        "predict": (f"predict {video}", lambda: upload("predict"), lambda: client.predict(video)),
        **{f"predict as {format}": export(format) for format in FORMATS if format != "json"},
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
        "search in free text": (
            f"search '{QUERY}' --dataset {name}",
            lambda: get("search", q=QUERY, dataset=name),
            lambda: client.search(QUERY, dataset=name),
        ),
        "summary of a data set": (
            f"summary --dataset {name}",
            lambda: get("summary", dataset=name),
            lambda: list(client.summary_dataset(name)),
        ),
        "summary of an activity": (
            f"summary --dataset {name} --activity '{QUERY}'",
            lambda: get("summary", dataset=name, activity=QUERY),
            lambda: list(client.summary_dataset(name, activities=[QUERY])),
        ),
        "predict a range": (
            f"predict {video} --start 0.5 --end 1.5",
            lambda: upload("predict", start_s=0.5, end_s=1.5),
            lambda: client.predict(video, start_s=0.5, end_s=1.5),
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
        "a video's labels": (None, lambda: get(f"videos/{stored.id}/labels"), lambda: client.labels(stored.id)),
        "correct them": (
            None,
            lambda: post(f"videos/{stored.id}/corrections", json=fix.model_dump()),
            lambda: client.correct(stored.id, fix),
        ),
        "a stored graph": (None, lambda: get(f"videos/{stored.id}/graph"), lambda: client.graph(stored.id)),
        "a thumbnail": (None, lambda: get(f"videos/{stored.id}/frame", time_s=stored.duration_s / 2), None),
        "add an archive": (
            f"add {archive} --dataset packed",
            lambda: send("batches", "archive", archive, dataset="packed", predict=False),
            lambda: client.wait(client.start_batch(archive, dataset="packed")),
        ),
        "evaluate": (f"evaluate {truth} {predictions}", evaluate, lambda: client.evaluate(truth, predictions)),
        "export a model": (
            f"models export {name} -o {model}",
            lambda: get(f"models/{name}/export"),
            lambda: client.export_model(name, model),
        ),
        "import a model": (
            f"models import {model} --name copy --replace",
            lambda: send("models", "file", model, name="copy", replace=True),
            lambda: client.import_model(model, name="copy", replace=True),
        ),
        **{f"list {kind}": listing(kind, getattr(client, kind)) for kind in ("videos", "datasets", "models", "jobs")},
        "doctor": ("doctor", lambda: http.get("/readyz"), client.readiness),
        **{route: (None, partial(http.get, route), None) for route in ("/healthz", "/metrics", "/openapi.json")},
    }
    contexts = {title: partial(nullcontext, ways) for title, ways in repeatable.items()}
    return contexts | housekeeping.operations(http, client, stored, model, fix)


def command(arguments, environment):
    return lambda: subprocess.run([*VIDSG, *shlex.split(arguments)], env=environment, capture_output=True, check=True)


def median_ms(spent_s):
    return "" if None in spent_s else round(1000 * statistics.median(spent_s))


def served(deployment, client, video):
    environment, cells = deployment.environment | {"VIDSG_URL": str(deployment.http.base_url)}, {}

    def run(operation, way):
        with operation() as (arguments, over_http, in_python):
            work = (arguments and command(arguments, environment), over_http, in_python)[way]
            return seconds(work) if work else None

    for name, operation in operations(deployment, client, video).items():
        run(operation, way=1)  # loads what this operation needs
        cells[name] = [median_ms([run(operation, way) for _ in range(REPEATS)]) for way in range(3)]
    return cells


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        videos = [write_walk(folder / f"{each}s.mp4", duration_s=each, size=(640, 480)) for each in DURATIONS_S]
        with Deployment(folder, {}) as deployment, Client(str(deployment.http.base_url)) as client:
            small, large = (served(deployment, client, video) for video in videos)
        print_header("ms", *(f"{each} s: {way}" for each in DURATIONS_S for way in ("command", "HTTP", "Python")))
        for operation, cells in small.items():
            print_row(operation, *cells, *large[operation])

        print_header("with no server", "ms")
        video, captions = videos[0], folder / "AllVideoDescriptions.txt"
        captions.write_text(f"{video.stem} {CAPTION}")
        command("keys create", deployment.environment)()
        key = json.loads(command("keys list", deployment.environment)().stdout)
        for arguments in (
            "--help",
            "videos list",
            f"parse '{CAPTION}'",
            f"predict {video}",
            f"locate {video} '{QUERY}'",
            *("options", f"captions {captions}", f"import msvd {folder} --videos {folder} -o {folder / 'imported'}"),
            *("migrate", "download", "keys create", "keys list", f"keys revoke {key['id']}"),
        ):
            work = command(arguments, deployment.environment)
            print_row(
                " ".join(takewhile(str.isalpha, arguments.split())) or arguments,
                median_ms([seconds(work) for _ in range(REPEATS)]),
            )
