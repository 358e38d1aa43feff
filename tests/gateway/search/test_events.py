import random

import pytest

from vidsg_testing.calls import ok, problem

LIBRARY = {
    "tea": [["person", "holding", "cup/glass/bottle", 0, 6, 0.9], ["person", "sitting on", "sofa/couch", 8, 9, 0.6]],
    "home": [["person", "opening", "door", 1, 2, 0.8], ["person", "sitting on", "sofa/couch", 5, 20, 0.7]],
    "away": [["person", "sitting on", "sofa/couch", 0, 4, 0.5], ["person", "opening", "door", 6, 7, 0.4]],
    "pets": [["dog", "lying on", "sofa/couch", 0, 3, 0.3], ["person", "petting", "dog", 1, 2, 0.2]],
}


def found(site, **params):
    return [hit["video"]["name"] for hit in site.get("/v1/search", **params)["hits"]]


def test_queries(either_site):
    site = either_site
    for name, events in LIBRARY.items():
        ok(site.predict(name=name, dataset="pets" if name == "pets" else "people", script={"events": events}))
    ok(site.predict(name="one-off", script={"events": LIBRARY["tea"]}))
    for params, expected in [
        ({"q": "person holding cup"}, ["tea"]),
        ({"q": "A man holds the mugs."}, ["tea"]),
        ({"q": "someone is sitting on a couch"}, ["home", "tea", "away"]),
        ({"q": "sitting"}, ["home", "tea", "away"]),
        ({"q": "animal * sofa"}, ["pets"]),
        ({"q": "dog"}, ["pets", "pets"]),
        ({"q": "person stroking something"}, ["pets"]),
        ({"q": "dog holding cup"}, []),
        ({"object": "sofa", "limit": 2}, ["home", "tea"]),
        ({"object": "sofa", "dataset": "pets"}, ["pets"]),
        ({"object": "sofa", "model": "other"}, []),
        ({"object": "sofa", "min_score": 0.6}, ["home", "tea"]),
        ({"object": "sofa", "min_duration_s": 3, "max_duration_s": 10}, ["away", "pets"]),
        ({"q": "opening door then sitting on sofa"}, ["home"]),
        ({"q": "opening door after sitting on sofa"}, ["away"]),
        ({"q": "opening door then sitting on sofa", "max_gap_s": 2}, []),
    ]:
        assert found(site, **params) == expected, params

    assert site.get("/v1/search", q="person juggling cup")["unknown_words"] == ["juggling"]
    [hit] = site.get("/v1/search", q="opening door then sitting")["hits"]
    assert (hit["start_s"], hit["end_s"], hit["score"], len(hit["events"])) == (1, 20, 0.7, 2)
    assert site.http.get(hit["thumbnail_url"]).headers["content-type"] == "image/jpeg"


def test_an_action_is_stored_read_back_and_found(either_site):
    actions = [["person", "sitting down", None, 0, 2, 0.7], ["person", "drinking from", "cup", 3, 5, 0.6]]
    graph = ok(either_site.predict(name="actions", dataset="d", script={"events": actions}))
    assert [event["object_label"] for event in graph["events"]] == [None, "cup"]
    for query in ("someone sits down", "sitting", "drinking from a cup", "sitting down then drinking"):
        assert found(either_site, q=query) == ["actions"], query
    assert found(either_site, predicate="sitting down", object="cup") == []


def test_man_finds_a_person_whatever_other_models_have_said(site):
    ok(site.predict(name="plain", dataset="d"))
    ok(site.predict(name="trained", dataset="d", script={"events": [["man", "holding", "cup", 0, 1, 0.9]]}))
    assert found(site, q="man holding cup") == found(site, subject="man") == ["trained", "plain"]


def test_hits_are_the_best_of_all_events(either_site):
    draw = random.Random(0)
    things = [f"thing{number}" for number in range(150)]
    events = [
        [
            "person",
            draw.choice(["holding", "near"]),
            draw.choice(things[: draw.choice([2, 150])]),
            0,
            draw.randint(1, 9),
            draw.random(),
        ]
        for _ in range(1500)
    ]
    for start in range(0, len(events), 500):
        ok(either_site.predict(dataset="d", script={"events": events[start : start + 500]}))
    for params, passes in [
        ({"q": "person", "limit": 400}, lambda event: True),
        ({"q": "holding", "min_duration_s": 9, "limit": 20}, lambda event: event[1] == "holding" and event[4] == 9),
    ]:
        best = sorted((event[5] for event in events if passes(event)), reverse=True)[: params["limit"]]
        assert [hit["score"] for hit in either_site.get("/v1/search", **params)["hits"]] == best


def test_predicting_again_replaces_a_videos_events(site):
    first = ok(site.predict(dataset="d"))
    ok(site.http.post("/v1/predict", data={"video_id": first["video"]["id"]}))
    assert found(site, q="holding") == ["a.png"]


@pytest.mark.parametrize("params", [{}, {"q": "!"}, {"q": "a", "object": "b"}, {"q": "cup then " * 20}])
def test_an_unusable_query_is_refused(start_site, params):
    problem(start_site(services=()).http.get("/v1/search", params=params), 422)


def test_ordinary_wording_finds_stored_events(site):
    events = [["person", "sitting on", "chair", 0, 4, 0.6], ["person", "wearing", "hat", 6, 9, 0.5]]
    ok(site.predict(name="room", dataset="d", script={"events": events}))
    for query in (
        "someone sits down",
        "man sitting in a chair",
        "show me people sitting",
        "a man wearing a black hat",
        "person wearing hat xyzzy",
    ):
        assert found(site, q=query) == ["room"], query


def test_pages_of_a_sequence_hold_every_hit_once(site):
    draw = random.Random(0)
    events = [["person", verb, "door", n, n + 1, draw.random()] for n, verb in enumerate(["opening", "closing"] * 150)]
    ok(site.predict(dataset="d", script={"events": events}))
    query = {"q": "opening door then closing door", "max_gap_s": 0.5}
    pages = [site.get("/v1/search", **query, limit=50, cursor=cursor) for cursor in ("", "50", "100")]
    assert [page["next_cursor"] for page in pages] == ["50", "100", None]
    assert sorted(hit["start_s"] for page in pages for hit in page["hits"]) == list(range(0, 300, 2))


def test_suggestions_find_something(either_site):
    site = either_site
    ids = {name: ok(site.predict(name=name, dataset=name, script={"events": LIBRARY[name]})) for name in LIBRARY}

    def suggested(**params):
        return [one["text"] for one in site.get("/v1/search/suggestions", **params)["suggestions"]]

    assert suggested(limit=3) == ["person holding cup", "person opening door", "person sitting on sofa"]
    assert all(found(site, q=text) for text in suggested())
    assert suggested(q="Someone on the cou") == ["person sitting on sofa"]
    assert suggested(q="sof", dataset="pets") == ["dog lying on sofa"]
    site.http.delete(f"/v1/videos/{ids['pets']['video']['id']}")
    assert suggested(q="dog") == []
