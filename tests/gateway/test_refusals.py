"""Requests that are too large, too deep or malformed."""

import pytest

from vidsg_testing.calls import ok, picture, problem

DEEP = "[" * 100_000 + "]" * 100_000


@pytest.fixture
def site(start_site):
    return start_site(services=(), max_text_mb=0.5, max_model_mb=0.7)


@pytest.mark.parametrize(
    ("route", "setting"),
    [("parse", "TEXT"), ("trainings", "TEXT"), ("videos/x/corrections", "TEXT"), ("models", "MODEL")],
)
def test_only_a_route_that_takes_videos_takes_a_large_form(site, route, setting):
    large = picture() + bytes(1_000_000)
    assert f"VIDSG_MAX_{setting}_MB" in problem(site.http.post(f"/v1/{route}", files={"file": large}), 413)
    assert site.add(large)["size_bytes"] == len(large)


def test_json_that_is_nested_without_end_is_bad_input(site):
    upload = {"video": ("a.png", picture())}
    for reply in (
        site.predict(vocabulary=DEEP),
        site.predict(metadata=DEEP),
        site.http.post("/v1/videos", files=upload | {"entry": f'{{"metadata": {{"a": {DEEP}}}}}'}),
        site.http.post("/v1/batches", files=upload | {"manifest": ("m.jsonl", DEEP)}),
        site.http.post("/v1/parse", content=DEEP, headers={"Content-Type": "application/json"}),
    ):
        assert "nested too deeply" in problem(reply, 422)


@pytest.mark.parametrize(
    ("route", "body", "detail", "pointer"),
    [
        ("parse", {}, "`captions` is missing.", "#/captions"),
        ("parse", {"captions": ["a", 2]}, "Item 2 of `captions` is 2, but must be text.", "#/captions/1"),
        ("labelings", {"datasets": ["d"], "fps": 99}, "`fps` is 99, but must be at most 60.", "#/fps"),
        (
            "trainings",
            {"name": "a/b", "datasets": ["d"]},
            "In `name`, 'a/b' is not a name: it may not hold a slash.",
            "#/name",
        ),
    ],
)
def test_a_malformed_request_is_explained_in_plain_words(site, route, body, detail, pointer):
    reply = site.http.post(f"/v1/{route}", json=body)
    [fault] = reply.json()["errors"]
    assert (problem(reply, 422), fault["pointer"]) == (detail, pointer)
    assert fault["detail"].endswith(detail[-10:]) and "`" not in fault["detail"]


def test_a_browser_keeps_thumbnails_apart_by_key(site):
    video = ok(site.upload("/v1/videos"))
    assert "Authorization" in site.http.get(f"/v1/videos/{video['id']}/frame").headers["vary"]
