"""The requests that many tests make."""

import io
import json
from itertools import count

from PIL import Image

NO_WAIT = {"Prefer": "respond-async"}
_numbers = count(1000)


def picture(number=None):
    """A small PNG, whose bytes depend on the number. By default it is a new one."""
    number = next(_numbers) if number is None else number
    png = io.BytesIO()
    Image.new("RGB", (32, 24), tuple(number.to_bytes(3))).save(png, "PNG")
    return png.getvalue()


def ok(response):
    assert response.is_success, response.text
    return response.json()


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


class Site:
    def __init__(self, http, backend=None):
        self.http, self.backend = http, backend

    def upload(self, route, content=None, name="a.png", script=None, headers=None, **fields):
        if script:
            fields["metadata"] = json.dumps(script)
        files = {"video": (name, picture() if content is None else content)}
        return self.http.post(route, files=files, data=fields, headers=headers)

    def add(self, *arguments, **fields):
        return ok(self.upload("/v1/videos", *arguments, **fields))

    def predict(self, *arguments, **fields):
        return self.upload("/v1/predict", *arguments, **fields)

    def submit(self, *arguments, **fields):
        return ok(self.predict(*arguments, headers=NO_WAIT, **fields))

    def get(self, route, **params):
        return ok(self.http.get(route, params=params or None))

    def job(self, job):
        return self.get(f"/v1/jobs/{job['id']}")

    def wait(self, job):
        ended = ok(self.http.get(f"/v1/jobs/{job['id']}", headers={"Prefer": "wait=300"}))
        assert ended["ended_at"], ended
        return ended

    def lines(self, job):
        ended = self.wait(job)
        assert ended["state"] == "succeeded", ended
        return [json.loads(line) for line in self.http.get(ended["result_url"]).text.splitlines()]

    def stored_files(self):
        files = self.backend.settings.home / "files"
        return sorted(str(path.relative_to(files)) for path in files.rglob("*") if path.is_file())
