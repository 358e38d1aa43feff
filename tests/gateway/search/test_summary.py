import random

from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_gateway.summary.tallies import Occurrence, activity_of
from vidsg_testing.calls import ok, problem

TIMES = st.floats(0, 120)
OCCURRENCES = st.builds(
    lambda subject, start_s, length_s: Occurrence(subject, "person", start_s, start_s + length_s),
    st.integers(1, 3),
    TIMES,
    TIMES | st.floats(0, 2),
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(OCCURRENCES), st.floats(0, 100))
def test_totals_never_exceed_the_videos_length(occurrences, duration_s):
    activity = activity_of("waiting", occurrences, duration_s)
    for tally in (activity, *activity.subjects):
        assert 0 <= tally.total_s <= duration_s and tally.count == len(tally.spans)
        edges_s = [time_s for span in tally.spans for time_s in (span.start_s, span.end_s)]
        assert edges_s == sorted(edges_s) and all(time_s <= duration_s for time_s in edges_s)
    for one in (one for one in occurrences if one.start_s < duration_s):
        [own] = [tally for tally in activity.subjects if tally.subject == one.subject]
        assert any(s.start_s <= one.start_s and min(one.end_s, duration_s) <= s.end_s for s in own.spans)


def test_each_person_has_their_own_total():
    times = [(1, 0, 4), (1, 3, 6), (1, 6, 7), (2, 5, 8), (1, 9, 12)]
    activity = activity_of("sitting", [Occurrence(who, "person", *span) for who, *span in times], 10)
    assert [(tally.subject, tally.count, tally.total_s) for tally in activity.subjects] == [(1, 2, 8), (2, 1, 3)]
    assert (activity.count, activity.total_s) == (2, 9)


def test_a_stored_videos_totals_never_exceed_its_length(either_site):
    draw = random.Random(0)
    events = [
        ["person", "holding", draw.choice(["cup", "book"]), start_s, start_s + draw.random(), 0.5]
        for start_s in (draw.random() for _ in range(300))
    ]
    video = ok(either_site.predict(script={"events": events}))["video"]
    for activities in ([], ["holding something"]):
        [summary] = either_site.get("/v1/summary", video_id=video["id"], activity=activities)["items"]
        assert all(0.9 < one["subjects"][0]["total_s"] <= video["duration_s"] for one in summary["activities"])
        assert len(summary["activities"]) == (1 if activities else 2)


def test_activities_are_named_in_plain_words(site):
    events = [
        ["person", "sitting on", "sofa", 0, 0.4, 0.9],
        ["person", "sitting on", "chair", 0.2, 0.5, 0.3],
        ["person", "drinking from", "cup", 0.7, 0.9, 0.5],
        ["person", "sitting down", None, 0, 0.1, 0.5],
    ]
    video_id = ok(site.predict(name="a\nb.png", script={"events": events}))["video"]["id"]
    asked = ["sits", "someone drinks from a mug", "riding a bike"]
    [summary] = site.get("/v1/summary", video_id=video_id, activity=asked)["items"]
    assert [(one["happened"], one["total_s"]) for one in summary["activities"]] == [
        (True, 0.5),
        (True, 0.2),
        (False, 0),
    ]
    assert summary["text"].splitlines()[1:] == [
        "- person 0, sits: once, 0.5 s in all (0-0.5 s)",
        "- person 0, someone drinks from a mug: once, 0.2 s in all (0.7-0.9 s)",
        "- riding a bike: did not happen",
    ]
    [moving] = site.get("/v1/summary", video_id=video_id, activity="sitting down")["items"]
    assert moving["activities"][0]["total_s"] == 0.1
    [strong] = site.get("/v1/summary", video_id=video_id, min_score=0.6)["items"]
    assert [one["activity"] for one in strong["activities"]] == ["sitting on sofa"]


def test_a_data_set_is_paged_and_names_what_is_not_predicted(site):
    ok(site.predict(name="first", dataset="d"))
    site.add(name="second", dataset="d")
    ok(site.predict(name="third", dataset="d"))
    first = site.get("/v1/summary", dataset="d", limit=2)
    last = site.get("/v1/summary", dataset="d", limit=2, cursor=first["next_cursor"])
    assert [item["video"]["name"] for item in first["items"] + last["items"]] == ["first", "third"]
    assert [video["name"] for video in first["unpredicted"]] == ["second"] and last["next_cursor"] is None
    for params, status in [
        ({}, 422),
        ({"dataset": "d", "activity": "!"}, 422),
        ({"dataset": "other"}, 404),
        ({"video_id": "other"}, 404),
        ({"dataset": "d", "model": "other"}, 404),
    ]:
        problem(site.http.get("/v1/summary", params=params), status)
