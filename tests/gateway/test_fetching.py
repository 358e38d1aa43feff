import json
from urllib.parse import quote

import pytest

from vidsg_testing.calls import ok, picture, problem
from vidsg_testing.web_files import serve_folder


@pytest.fixture
def web(tmp_path):
    (tmp_path / "web/open").mkdir(parents=True)
    for path in ("open/a b.png", "private.png"):
        (tmp_path / "web" / path).write_bytes(picture())
    with serve_folder(tmp_path / "web") as server:
        yield server


@pytest.fixture
def site(start_site, web):
    return start_site(fetch_prefixes=[f"{web.url}/open/"])


def predict(site, url):
    return site.http.post("/v1/predict", data={"url": url})


def test_a_server_fetches_nothing_by_default(start_site, web):
    site, url = start_site(services=()), f"{web.url}/open/a%20b.png"
    for route, fields in {"predict": {}, "videos": {}, "batches": {}, "locate": {"sentence": "a"}}.items():
        assert "VIDSG_FETCH_PREFIXES" in problem(site.http.post(f"/v1/{route}", data={"url": url} | fields), 403)
    assert web.connection_count == 0


def test_a_listed_url_stands_for_a_file_and_its_signature_is_not_kept(site, web):
    url = f"{web.url}/open/a%20b.png"
    video = ok(predict(site, f"{url}?X-Amz-Signature=f00"))["video"]
    assert (video["name"], video["path"], video["width"]) == ("a b.png", url, 32)
    kept = ok(site.http.post("/v1/predict", data={"url": url, "dataset": "d", "caption": "A cup."}))["video"]
    assert site.get(f"/v1/videos/{kept['id']}")["captions"][0]["text"] == "A cup."


def test_a_redirect_is_followed_only_to_a_listed_url(site, web, tmp_path):
    ok(predict(site, f"{web.url}/open/x?redirect=a%2520b.png"))
    with serve_folder(tmp_path / "web") as unlisted:
        for target in (f"{unlisted.url}/private.png", "/private.png"):
            assert "private.png" in problem(predict(site, f"{web.url}/open/x?redirect={quote(target, safe='')}"), 403)
        assert unlisted.connection_count == 0


def test_a_manifests_urls_are_fetched_and_an_unlisted_one_fails_alone(site, web, tmp_path):
    (tmp_path / "web/open/a.txt").write_text("A cup.")
    lines = [{"video": "a b.png", "captions": "a.txt"}, {"video": "../private.png"}, {"video": "gone.png"}]
    (tmp_path / "web/open/m.json").write_text(json.dumps(lines))
    sent = json.dumps({"video": f"{web.url}/open/a b.png", "captions": ["Again."]})
    job = ok(site.http.post("/v1/batches", data={"url": f"{web.url}/open/m.json"}))
    assert [line.get("error", {}).get("status") for line in site.lines(job)] == [None, 403, 422]
    site.lines(ok(site.http.post("/v1/batches", files={"manifest": ("m.jsonl", sent)})))
    [video] = site.get("/v1/videos")["items"]
    assert [caption["text"] for caption in video["captions"]] == ["A cup.", "Again."]
