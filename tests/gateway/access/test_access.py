import json
import logging
import re

import pytest

from vidsg_gateway.access import Access
from vidsg_platform.db.keys import create_key, list_keys, revoke_key
from vidsg_testing import stand_ins
from vidsg_testing.calls import ok, picture, problem

PUBLIC = {"/healthz", "/readyz"}


def use_new_key(site, project):
    key, secret = create_key(site.backend.database, project)
    site.http.headers["Authorization"] = f"Bearer {secret}"
    return key, secret


def test_every_route_refuses_no_key_and_hides_another_projects_things(start_site, either_size):
    site = start_site(access=Access.NETWORK, **either_size)
    _, owners_secret = use_new_key(site, "owner")
    ok(site.http.post("/v1/models", files={"file": stand_ins.model_file("private")}))
    job = site.wait(site.submit(dataset="private", name="private.png"))
    video_id = job["video"]["id"]
    sentence = {"text": "private", "triplets": [], "start_s": 0, "end_s": 1}
    stand_ins.store_labels(site.backend, video_id, [sentence], [])
    change = {"kind": "span", "sentence": "private", "replacement": None}
    correction = ok(site.http.post(f"/v1/videos/{video_id}/corrections", json=change))
    owned = {"video_id": video_id, "job_id": job["id"], "name": "private", "correction_id": correction["id"]}
    owned["position"] = 0
    upload = {"files": {"video": picture()}}
    naming_owned_things = {
        "predict": [
            {"data": {"video_id": video_id}},
            {"data": {"dataset": "private"}},
            upload | {"data": {"model": "private"}},
        ],
        "locate": [{"data": {"video_id": video_id, "sentence": "a"}}],
        "start_batch": [upload | {"data": {"model": "private"}}],
        "start_labelling": [{"json": {"datasets": ["private"]}}, {"json": {"video_ids": [video_id]}}],
        "start_training": [
            {"json": {"name": "m", "datasets": ["private"]}},
            {"json": {"name": "m", "video_ids": [video_id]}},
        ],
        "replace_captions": [{"json": []}],
        "add_caption": [{"json": {"text": "a"}}],
        "change_video": [{"json": {"absent": ["a"]}}],
        "add_correction": [{"json": change}],
    }
    naming_nothing = {"parse", "evaluate", "add_video", "import_model", "get_vocabulary"}
    queries = {"/v1/search": {"q": "holding"}, "/v1/summary": {"dataset": "private"}}
    paths = site.get("/openapi.json")["paths"]
    routes = [
        (method, path, operation["operationId"], {"params": queries.get(path)})
        for path in paths.keys() - PUBLIC
        for method, operation in paths[path].items()
    ]
    assert len(routes) > 30

    del site.http.headers["Authorization"]
    for method, path, *_ in routes:
        problem(site.http.request(method, path.format(**owned)), 401)

    use_new_key(site, "stranger")
    for method, path, name, arguments in routes:
        if name in naming_nothing:
            continue
        for body in naming_owned_things.get(name, [arguments]):
            reply = site.http.request(method, path.format(**owned), **body)
            if "{" in path or path == "/v1/summary" or name in naming_owned_things:
                problem(reply, 404)
            else:
                assert reply.status_code == 200
                assert not re.search(f"private|{video_id}|{job['id']}", reply.text), name

    site.http.headers["Authorization"] = f"Bearer {owners_secret}"
    for method, path, name, arguments in routes:
        if method == "get" and name not in naming_nothing:
            assert site.http.get(path.format(**owned), **arguments).status_code == 200, name


def test_a_server_on_the_network_is_closed_until_it_has_a_key(start_site):
    site = start_site(access=Access.NETWORK)
    assert "vidsg keys create" in problem(site.predict(), 401)
    assert site.http.get("/healthz").status_code == 200
    key, _ = use_new_key(site, "default")
    assert site.predict().status_code == 200
    revoke_key(site.backend.database, key.id)
    assert "revoked" in problem(site.predict(), 401)
    assert [listed.revoked for listed in list_keys(site.backend.database)] == [True]


def test_loopback_needs_keys_once_one_has_been_made(site):
    assert site.predict().status_code == 200
    revoke_key(site.backend.database, create_key(site.backend.database)[0].id)
    problem(site.predict(), 401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1", "Origin": "http://127.0.0.1"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Origin": "https://app.example"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
        ({"X-Real-IP": "192.0.2.1"}, 403),
        ({"Via": "1.1 gateway"}, 403),
        ({"Host": "localhost:port"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
    ],
)
def test_a_web_page_cannot_drive_a_keyless_server(start_site, headers, status):
    site = start_site(services=(), allowed_origins="https://app.example/, https://second.example")
    reply = site.upload("/v1/videos", picture(1), headers=headers)
    assert reply.status_code == {200: 201, 403: 403}[status]
    is_allowed = headers.get("Origin") == "https://app.example"
    assert ("access-control-allow-origin" in reply.headers) == is_allowed


def test_a_key_is_in_neither_the_log_nor_the_database(site, caplog):
    caplog.set_level(logging.INFO, "vidsg_gateway")
    _, secret = use_new_key(site, "default")
    site.http.get("/v1/jobs", params={"key": secret})
    assert caplog.records[-1].fields["project"] == "default"
    assert secret not in json.dumps([vars(r) for r in caplog.records if r.name.startswith("vidsg")], default=str)
    assert not any(secret.encode() in path.read_bytes() for path in site.backend.settings.home.glob("vidsg.db*"))
