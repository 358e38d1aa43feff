from datetime import timedelta

from vidsg_platform.db.keys import create_key
from vidsg_platform.search.entries import erase_deleted_videos
from vidsg_testing.calls import ok
from vidsg_testing.servers import wait_until


def found(site, q, **params):
    hits = site.get("/v1/search", q=q, **params)["hits"]
    return [(hit["video"]["name"], hit["start_s"], hit["end_s"]) for hit in hits]


def test_words_with_no_label_are_found_by_appearance(store, start_site, either_size):
    site = start_site(**either_size)
    store(site, "kitchen", ["a wall", "tofu", "tofu", "a wall", "tofu"])
    store(site, "lunch", ["a salad"], [["person", "eating", "food", 0, 2, 0.9]], dataset="it's other")
    assert sorted(found(site, "tofu")) == [("kitchen", 2, 6), ("kitchen", 8, 10)]
    assert found(site, "Show me tofu", min_duration_s=3) == [("kitchen", 2, 6)]
    assert found(site, "a salad", dataset="it's other") == [("lunch", 0, 2)]
    for filters in ({"dataset": "it's other"}, {"model": "other"}, {"min_score": 0.99}):
        assert found(site, "tofu", **filters) == []
    assert found(site, "a giraffe") == []
    assert {job["kind"] for job in site.get("/v1/jobs")["items"]} == {"predict"}


def test_frames_rank_events_and_decide_what_labels_leave_open(store, start_site):
    site = start_site()
    store(site, "white", ["a white hat"], [["person", "wearing", "hat", 0, 2, 0.8]])
    store(site, "black", ["a man wearing a black hat"], [["person", "wearing", "hat", 0, 2, 0.4]])
    store(site, "rider", ["a horse"], [["person", "riding", "horse", 0, 2, 0.9]])
    hits = site.get("/v1/search", q="a man wearing a black hat")["hits"]
    assert [(hit["video"]["name"], hit["matched"]) for hit in hits] == [
        ("black", ["event", "appearance"]),
        ("white", ["event"]),
    ]
    assert found(site, "a man riding an elephant") == []


def test_frames_next_to_an_event_are_no_second_hit(store, start_site):
    site = start_site()
    store(site, "event", ["a wall", "opening a door"], [["person", "opening", "door", 1, 2, 0.35]])
    store(site, "frames", ["opening a door"])
    assert found(site, "opening a door") == [("event", 1, 2), ("frames", 0, 2)]


def test_pages_hold_every_hit_once(store, start_site):
    site = start_site()
    events = [["person", "holding", "cup", 2 * n, 2 * n + 1, 0.2 + n % 7 / 10] for n in range(130)]
    store(site, "events", ["holding a cup", "a wall"] * 20, events)
    store(site, "frames", ["holding a cup", "a wall"] * 5)
    whole = site.get("/v1/search", q="holding a cup", limit=1000)
    paged, cursor = [], ""
    while cursor is not None:
        page = site.get("/v1/search", q="holding a cup", limit=45, cursor=cursor)
        paged, cursor = paged + page["hits"], page["next_cursor"]
    assert paged == whole["hits"]
    assert sorted(event["start_s"] for hit in paged for event in hit["events"]) == list(range(0, 260, 2))
    assert sum(hit["video"]["name"] == "frames" for hit in paged) == 5
    assert [hit["score"] for hit in paged] == sorted((hit["score"] for hit in paged), reverse=True)


def test_a_deleted_video_vanishes_and_takes_no_place(store, start_site, monkeypatch):
    monkeypatch.setattr("vidsg_platform.search.entries.OLD_VERSIONS_KEPT", timedelta(milliseconds=1))
    monkeypatch.setattr("vidsg_aligner.appearance.NEAREST_SEGMENTS", 2)
    site = start_site()
    ids = [store(site, name, ["tofu", "tofu"]) for name in ("first", "second", "third")]
    for video_id in ids[:2]:
        assert site.http.delete(f"/v1/videos/{video_id}").is_success
    assert found(site, "tofu") == [("third", 0, 4)]

    assert site.http.delete("/v1/datasets/d").is_success
    assert found(site, "tofu") == []

    def is_erased():
        erase_deleted_videos(site.backend.database, site.backend.storage)
        return not any(name.endswith(".lance") for name in site.stored_files())

    assert wait_until(is_erased, timeout_s=30)


def test_projects_stay_apart(store, start_site):
    site = start_site()
    keys = {name: {"Authorization": f"Bearer {create_key(site.backend.database, name, name)[1]}"} for name in "ab"}
    store(site, "ours", ["tofu"], [["person", "holding", "cup"]], headers=keys["a"])
    store(site, "theirs", ["a wall"], headers=keys["b"])
    for route, field, params in (("search", "hits", {"q": "tofu"}), ("search/suggestions", "suggestions", {})):
        seen = {name: len(ok(site.http.get(f"/v1/{route}", params=params, headers=keys[name]))[field]) for name in keys}
        assert seen == {"a": 1, "b": 0}


def test_with_no_aligner_labels_answer_and_the_reply_says_so(store, start_site):
    site = start_site(services=["grounder"])
    store(site, "tea", ["tofu"], [["person", "holding", "cup"]])
    result = site.get("/v1/search", q="someone holds a blue cup")
    assert len(result["hits"]) == 1 and "No aligner is running" in result["notes"][0]
