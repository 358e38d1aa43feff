"""The operations on what is stored, for the table of interfaces. Each run of one gets something new to work on."""

import io
from contextlib import contextmanager
from functools import partial


def operations(http, client, stored, model_file, fix):
    """By name: a context that gives the command's arguments, the same over HTTP, and the same in Python."""
    video = f"videos/{stored.id}"

    def send(method, route, **request):
        return lambda: http.request(method, f"/v1/{route}", **request).raise_for_status()

    def start_training(epochs):
        return client.start_training("again", datasets=[stored.dataset], replace=True, graph={"epochs": epochs}).id

    @contextmanager
    def read(arguments, route, in_python=None):
        yield arguments, send("GET", route), in_python

    @contextmanager
    def set_captions():
        over_http = send("PUT", f"{video}/captions", json=[caption.model_dump() for caption in stored.captions])
        yield None, over_http, partial(client.set_captions, stored.id, stored.captions)

    @contextmanager
    def delete_correction():
        number = client.correct(stored.id, fix).id
        route = f"{video}/corrections/{number}"
        yield None, send("DELETE", route), partial(client.delete_correction, stored.id, number)

    @contextmanager
    def delete(kind):
        if kind == "model":
            name = client.import_model(model_file, name="spare").name
        else:
            predicted = client.predict(stored.path, dataset="spare")
            name = predicted.video.id if kind == "video" else "spare"
        yield (
            f"{kind}s delete {name}",
            send("DELETE", f"{kind}s/{name}"),
            partial(getattr(client, f"delete_{kind}"), name),
        )

    @contextmanager
    def cancel():
        job = start_training(epochs=1000)
        yield f"jobs cancel {job}", send("POST", f"jobs/{job}/cancel"), partial(client.cancel, job)

    @contextmanager
    def retry():
        client.cancel(job := start_training(epochs=2))
        steps = send("POST", f"jobs/{job}/retry"), send("GET", f"jobs/{job}", headers={"Prefer": "wait=3600"})
        yield f"jobs retry {job}", lambda: [step() for step in steps], lambda: client.wait(client.retry(job))

    job, name = client.wait(client.start_prediction(None, dataset=stored.dataset)).id, stored.dataset
    reads = {
        "show a video": (None, video, partial(client.video, stored.id)),
        "its file": (None, f"{video}/file"),
        "its playable copy": (None, f"{video}/playable"),
        "its corrections": (None, f"{video}/corrections", lambda: list(client.corrections(stored.id))),
        "show a model": (f"models show {name}", f"models/{name}", partial(client.model, name)),
        "show a vocabulary": (None, "vocabularies/general"),
        "show a job": (f"jobs show {job}", f"jobs/{job}", partial(client.job, job)),
        "follow an ended job": (f"jobs wait {job}", f"jobs/{job}/events", lambda: client.wait(client.job(job))),
        "its items": (None, f"jobs/{job}/items", lambda: list(client.job_items(job))),
        "its result": (None, f"jobs/{job}/result", lambda: client.save_result(client.job(job), io.BytesIO())),
    }
    return {
        **{title: partial(read, *ways) for title, ways in reads.items()},
        "replace captions": set_captions,
        "undo a correction": delete_correction,
        **{f"delete a {kind}": partial(delete, kind) for kind in ("video", "dataset", "model")},
        "cancel a training": cancel,
        "retry it, 2 epochs": retry,
    }
