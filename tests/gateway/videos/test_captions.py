import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vidsg_testing import stand_ins
from vidsg_testing.calls import ok, picture, problem


def texts(video):
    return [caption["text"] for caption in video["captions"]]


def send_line(site, line, **fields):
    entry = json.dumps({"video": "a.png"} | line).encode()
    return ok(site.http.post("/v1/videos", files={"video": picture(1), "entry": entry}, data=fields))


def test_a_manifest_line_adds_unless_it_is_asked_to_replace(site):
    send_line(site, {"captions": [{"text": "One."}], "absent": ["stirring"]})
    both = send_line(site, {"captions": [{"text": "Two."}], "absent": ["sitting", "stirring"]})
    assert (texts(both), both["absent"]) == (["One.", "Two."], ["stirring", "sitting"])
    replaced = send_line(site, {"captions": [{"text": "Three."}]}, replace_captions=True)
    assert (texts(replaced), replaced["absent"]) == (["Three."], ["stirring", "sitting"])


def test_true_frames_are_added_too(site):
    for time_s in (0, 1, 1):
        video = send_line(site, {"frames": [stand_ins.frame(time_s, ("person", "holding", "cup")).model_dump()]})
    with site.backend.database.engine.connect() as connection:
        assert sorted(connection.exec_driver_sql("SELECT time_s FROM frames").scalars()) == [0, 1]
    assert video["has_boxes"]


def test_uploading_again_keeps_a_typed_caption_and_the_labels(site):
    files = [("video", ("a.png", picture(1))), ("captions", ("a.txt", "From the file."))]

    def upload():
        site.wait(ok(site.http.post("/v1/batches", files=files, data={"predict": False})))
        [video] = site.get("/v1/videos")["items"]
        return video

    video = upload()
    typed = [*video["captions"], {"text": "Typed."}]
    ok(site.http.put(f"/v1/videos/{video['id']}/captions", json=typed))
    stand_ins.store_labels(site.backend, video["id"], [], [])
    again = upload()
    assert (texts(again), again["has_labels"]) == (["From the file.", "Typed."], True)


def test_captions_that_are_added_at_once_are_all_kept(either_site):
    route = f"/v1/videos/{either_site.add()['id']}"
    with ThreadPoolExecutor(6) as tabs:
        list(tabs.map(lambda text: ok(either_site.http.post(f"{route}/captions", json={"text": text})), "abcdef"))
    assert sorted(texts(either_site.get(route))) == list("abcdef")


def test_a_stale_write_is_refused(site):
    seen = site.add(caption=["One.", "Two."])
    route, stale = f"/v1/videos/{seen['id']}", {"If-Match": f'"{seen["version"]}"'}
    edited = ok(site.http.put(f"{route}/captions/1", json={"text": "Second."}, headers=stale))
    for method, tail, body in [
        ("PUT", "/captions", []),
        ("PUT", "/captions/0", {"text": "First."}),
        ("DELETE", "/captions/0", None),
        ("PATCH", "", {"absent": ["stirring"]}),
    ]:
        assert "changed meanwhile" in problem(site.http.request(method, route + tail, json=body, headers=stale), 412)
    assert "if-match" in problem(site.http.delete(f"{route}/captions/0"), 422)
    assert site.get(route) == edited

    fresh = {"If-Match": edited["version"]}
    problem(site.http.delete(f"{route}/captions/2", headers=fresh), 404)
    assert texts(ok(site.http.delete(f"{route}/captions/0", headers=fresh))) == ["Second."]


def test_what_is_absent_is_set_by_a_form_and_by_a_patch(site):
    video = site.add(absent=["stirring", " "])
    changed = ok(site.http.patch(f"/v1/videos/{video['id']}", json={"absent": ["sitting  down"]}))
    assert (video["absent"], changed["absent"]) == (["stirring"], ["sitting down"])
    assert changed["version"] != video["version"]


def test_a_one_off_upload_is_listed_as_recent_and_can_be_kept(site):
    older, one_off = site.add(picture(1), dataset="d"), site.add(picture(1), keep=False)
    assert site.get("/v1/videos", recent=True)["items"] == [one_off, older]
    route = f"/v1/videos/{one_off['id']}"
    assert "already holds" in problem(site.http.patch(route, json={"dataset": "d"}), 409)
    assert ok(site.http.patch(route, json={"dataset": "e"}))["dataset"] == "e"


def test_sending_many_cues_again_takes_about_as_long_as_the_first_time(start_site):
    site = start_site(services=())
    clock = "00:{:02}:{:02},{:03}".format
    cues = (f"{n}\n{clock(n // 600, n // 10 % 60, n % 10)} --> 01:00:00,000\nCue {n}.\n\n" for n in range(10_000))
    files = {"video": picture(), "captions": ("a.srt", "".join(cues))}
    costs_s = []
    for _ in range(2):
        started_s = time.process_time()
        assert len(ok(site.http.post("/v1/videos", files=files))["captions"]) == 10_000
        costs_s.append(time.process_time() - started_s)
    assert costs_s[1] < 5 * costs_s[0]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ({"path": "f/a.png"}, {"path": "./f/a.png"}, 1),
        ({"path": "a.png"}, {"path": "C:\\videos\\a.png"}, 1),
        ({"path": "../f/a.png", "origin": "1"}, {"path": "link.png", "origin": "1"}, 1),
        ({"path": "f/a.png", "origin": "1"}, {"path": "f/a.png", "origin": "2"}, 1),
        ({"path": "a.png", "origin": "1"}, {"path": "copy/a.png", "origin": "2"}, 2),
        ({"path": "cam1/a.png"}, {"path": "cam2/a.png"}, 2),
        ({"path": "a.png"}, {"path": "aa.png"}, 2),
    ],
)
def test_a_file_is_one_video_under_any_path_and_a_copy_is_another(start_site, first, second, count):
    site = start_site(services=())
    assert len({site.add(picture(1), **fields)["id"] for fields in (first, second)}) == count
