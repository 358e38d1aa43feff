"""Writes 0.1.tar.xz. Run it with vidsg 0.1 (commit 025b829), and with that version's tests/ on PYTHONPATH.

The pictures are scikit-image's: `astronaut` (NASA, public domain), `camera` (Lav Varshney, CC0) and
`coffee` (Rachel Michetti, CC0).
"""

import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import samples
from servers import Deployment, Postgres, Redis, find_program, wait_until

CAPTIONS = {
    "person": ["A person polishes a mug, then guards the mug.", "Déjà vu: a person guards a mug."],
    "photographer": ["A person polishes a mug.", "A person guards a mug, then polishes it."],
}
VOCABULARY = {"objects": ["person", "mug"], "predicates": ["polishing", "guarding"]}
LOCATOR = {"width": 8, "epochs": 2, "warmup_epochs": 1, "mutual_weight": 0, "match_descriptions": False}
NO_WAIT, WAIT = {"Prefer": "respond-async"}, {"Prefer": "wait=550"}


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json()


def finish(http, reply):
    job = ok(http.get(f"/v1/jobs/{ok(reply)['id']}", headers=WAIT))
    assert job["state"] == "succeeded", job
    return job


def fill(http, clips, out):
    """Returns the routes whose replies a later version must still give, and the videos."""
    videos = []
    for name, clip in clips.items():
        fields = {"dataset": "kitchen", "caption": CAPTIONS[name], "metadata": json.dumps({"who": name})}
        videos.append(ok(http.post("/v1/videos", files={"video": (clip.name, clip.read_bytes())}, data=fields)))
    cues = ("cues.srt", b"1\n00:00:00,500 --> 00:00:01,500\nA person guards a mug.\n")
    files = {"video": ("copy.mp4", clips["person"].read_bytes()), "captions": cues}
    videos.append(ok(http.post("/v1/videos", files=files, data={"dataset": "timed"})))

    training = {"datasets": ["kitchen"], "graph": {"width": 16, "epochs": 2}, "locate": LOCATOR}
    for name, task in {"mugs": "graph", "finder": "locate"}.items():
        exported = out / f"{name}.vidsg"
        if exported.exists():
            ok(http.post("/v1/models", files={"file": exported.read_bytes()}))
        else:
            finish(http, http.post("/v1/trainings", json=training | {"name": name, "task": task}))
            exported.write_bytes(http.get(f"/v1/models/{name}/export").content)
    finish(http, http.post("/v1/labelings", json={"datasets": ["kitchen"]}))
    for fields in ({}, {"model": "mugs", "min_score": 0}):
        finish(http, http.post("/v1/predict", data={"dataset": "kitchen"} | fields, headers=NO_WAIT))
    own_words = {"dataset": "timed", "vocabulary": json.dumps(VOCABULARY)}
    finish(http, http.post("/v1/predict", data=own_words, headers=NO_WAIT))

    route = f"/v1/videos/{videos[0]['id']}"
    reworded = {"triplet": ["person", "polishing", "mug"], "replacement": ["person", "holding", "mug"]}
    ok(http.post(f"{route}/corrections", json={"kind": "triplet", **reworded}))
    finish(http, http.post("/v1/labelings", json={"datasets": ["kitchen"]}))  # which takes that one in
    labels = ok(http.get(f"{route}/labels"))
    frame = next(frame for frame in labels["frames"] if frame["objects"])
    box = {"time_s": frame["time_s"], "label": frame["objects"][0]["label"], "box": frame["objects"][0]["box"]}
    for change in (
        {"kind": "box", "replacement": [0.1, 0.2, 0.5, 0.9], **box},
        {"kind": "span", "sentence": labels["sentences"][-1]["text"], "replacement": [0.5, 2.0]},
    ):
        ok(http.post(f"{route}/corrections", json=change))

    routes = ["/v1/datasets", "/v1/videos", "/v1/models", f"/v1/videos/{videos[2]['id']}/graph"]
    for video in videos[:2]:
        routes += [
            f"/v1/videos/{video['id']}/{part}" for part in ("labels", "corrections", "graph", "graph?model=mugs")
        ]
    routes += [f"/v1/jobs/{job['id']}" for job in ok(http.get("/v1/jobs"))["items"]]
    return routes, videos


def leave_jobs(folder, settings, redis, headers, video, routes):
    """Jobs that no worker has begun, and a training that lacks only its last step."""
    services = ["segmenter", "aligner", "grounder"]
    with Deployment(folder, settings | {"broker_url": redis.new_database()}, services) as deployment:
        http = deployment.http
        http.headers.update(headers | NO_WAIT)
        training = {"name": "later", "datasets": ["timed"], "graph": {"width": 16, "epochs": 1}}
        jobs = [ok(http.post("/v1/trainings", json=training))]
        wait_until(lambda: 'waiting{queue="trainer.long"} 1' in http.get("/metrics").text, timeout_s=600)
        for worker in deployment.workers:
            worker.stop()
        jobs.append(ok(http.post("/v1/predict", data={"video_id": video["id"], "model": "mugs", "format": "mp4"})))
        jobs.append(ok(http.post("/v1/parse", json={"captions": ["A person holds a cup."]})))
        files = {
            "sentence": (None, "a person guards a mug"),
            "video_id": (None, video["id"]),
            "model": (None, "finder"),
        }
        jobs.append(ok(http.post("/v1/locate", files=files)))
        replies = {route: ok(http.get(route)) for route in routes}
        deployment.gateway.stop()
    return {"queued": [job["id"] for job in jobs], "replies": replies}


def write_home(scratch, out, name, settings, redis, clips):
    home = out / name
    settings = settings | {"home": home}
    with Deployment(scratch / name, settings) as deployment:
        create = ["vidsg", "keys", "create", "--project", "bakery"]
        made = subprocess.run(create, env=deployment.environment, check=True, capture_output=True, text=True)
        key = next(word for word in made.stdout.replace('"', " ").split() if word.startswith("vidsg_"))
        headers = {"Authorization": f"Bearer {key}"}
        deployment.http.headers.update(headers)
        routes, videos = fill(deployment.http, clips, out)
        deployment.gateway.stop()
    left = leave_jobs(scratch / name, settings, redis, headers, videos[2], routes)
    (out / f"{name}.json").write_text(json.dumps({"key": key, **left}))
    shutil.rmtree(home / "files/features")


with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis(Path(folder)) as redis:
    scratch, out = Path(folder), Path(folder) / "out"
    out.mkdir()
    mug = {"cup": (0.55, 0.45, 0.95, 0.95)}
    clips = {
        name: samples.write_walk(scratch / f"{name}.mp4", name, duration_s=2.5, fps=4, still=mug) for name in CAPTIONS
    }
    write_home(scratch, out, "sqlite", {}, redis, clips)
    url = postgres.new_database().partition("?")[0]
    write_home(scratch, out, "postgres", {"database_url": url}, redis, clips)
    dump = [find_program("pg_dump"), "--schema=public", "--no-owner", "--inserts", "--file", out / "postgres.sql", url]
    subprocess.run(dump, check=True)
    with tarfile.open(Path(__file__).with_name("0.1.tar.xz"), "w:xz") as archive:
        for path in sorted(out.iterdir()):
            archive.add(path, path.name)
