import io
import os
import zipfile
from fractions import Fraction

import av
import pytest
from PIL import Image
from sqlalchemy import func, select, update

from vidsg_core.store import features_prefix
from vidsg_gateway.results import EXPORT_TYPES
from vidsg_platform.db.tables import ContentRow, EventRow, FrameRow, JobRow, TermRow, VideoRow
from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_testing import samples
from vidsg_testing.calls import ok, picture, problem
from vidsg_testing.stand_ins import model_file

SUBTITLES = b"1\n00:00:00,200 --> 00:00:00,900\nA cat naps on a rug.\n"


def texts(video):
    return [caption["text"] for caption in video["captions"]]


def test_the_same_file_is_stored_once_and_keeps_its_captions(either_site):
    site, content = either_site, picture()
    first = site.add(content, caption=["One.", "Two."], script={"camera": 1})
    again = site.upload("/v1/videos", content, caption=["Two.", "Three."])
    assert (again.status_code, again.json()["id"]) == (200, first["id"])
    assert (texts(again.json()), again.json()["metadata"]) == (["One.", "Two.", "Three."], {"camera": 1})
    assert texts(site.add(content)) == ["One.", "Two.", "Three."]

    others = [site.add(content, "b.png"), site.add(content, dataset="other"), site.add(picture(), "a.png")]
    assert len({video["id"] for video in [first, *others]}) == 4
    assert len(site.stored_files()) == 2
    assert site.get("/v1/datasets")["items"] == [
        {"name": "default", "video_count": 3},
        {"name": "other", "video_count": 1},
    ]


def test_captions_come_from_a_subtitle_file(site, tmp_path):
    clip = samples.write_walk(tmp_path / "a.mp4", duration_s=1).read_bytes()
    video = ok(site.http.post("/v1/videos", files={"video": ("a.mp4", clip), "captions": ("a.srt", SUBTITLES)}))
    assert video["captions"] == [{"text": "A cat naps on a rug.", "start_s": 0.2, "end_s": 0.9, "model_written": False}]


def test_a_subtitle_track_is_used_only_when_there_is_no_other_caption(site, tmp_path):
    clip = samples.write_walk(tmp_path / "a.mkv", duration_s=1)
    with av.open(tmp_path / "b.mkv", "w") as both, av.open(clip) as pictures, av.open(io.BytesIO(SUBTITLES)) as cues:
        streams = {source: both.add_stream_from_template(source.streams[0]) for source in (pictures, cues)}
        for source, stream in streams.items():
            stream.time_base = Fraction(1, 1000)
            for packet in filter(lambda packet: packet.size, source.demux()):
                packet.stream = stream
                both.mux(packet)
    content = (tmp_path / "b.mkv").read_bytes()
    assert texts(site.add(content, "b.mkv")) == ["A cat naps on a rug."]
    site.add(content, "c.mkv", caption="Mine.")
    assert texts(site.add(content, "c.mkv")) == ["Mine."]


def test_deleting_removes_all_that_no_other_video_shares(either_site):
    site, shared = either_site, picture()
    kept = site.add(shared, dataset="kept")
    for content in (shared, picture()):
        video = site.get(f"/v1/videos/{ok(site.predict(content, dataset='gone'))['video']['id']}")
        site.backend.storage.write(f"{features_prefix(video['sha256'])}/chunk", b"features")

    assert site.http.delete("/v1/datasets/gone").status_code == 204
    assert site.stored_files() == [f"features/{kept['sha256']}/chunk", f"videos/{kept['sha256']}/original"]
    assert site.get("/v1/search", q="holding")["hits"] == []
    site.http.delete(f"/v1/videos/{kept['id']}")
    assert site.stored_files() == []
    Upkeep(site.backend).delete_expired()
    with site.backend.database.session() as session:
        for table in (FrameRow, EventRow, TermRow, ContentRow):
            assert session.scalar(select(func.count()).select_from(table)) == 0


def test_one_off_uploads_old_jobs_and_leftovers_expire(either_site, tmp_path):
    site, storage = either_site, either_site.backend.storage
    one_off, kept = ok(site.predict())["video"], site.add()
    in_use = site.submit(script={"work_until": str(tmp_path / "never")})["video"]
    for key in ("drafts/old", "drafts/new", "cache/llm/old", "cache/llm/new"):
        storage.write(key, b"")
        if key.endswith("old"):
            os.utime(tmp_path / "home/files" / key, (0, 0))
    with site.backend.database.session() as session:
        session.execute(update(VideoRow).values(created_at=0))
        session.execute(update(JobRow).filter_by(state="succeeded").values(ended_at=0))

    Upkeep(site.backend).delete_expired()
    assert [site.http.get(f"/v1/videos/{v['id']}").status_code for v in (one_off, kept, in_use)] == [404, 200, 200]
    assert [job["video"] for job in site.get("/v1/jobs")["items"]] == [in_use]
    assert [key for key in site.stored_files() if "videos" not in key] == ["cache/llm/new", "drafts/new"]


def test_a_player_gets_ranges_frames_and_a_playable_copy(site, tmp_path):
    clip = samples.write_walk(tmp_path / "a.mp4", duration_s=1).read_bytes()
    route = f"/v1/videos/{site.add(clip, 'a.mp4')['id']}"
    for asked, part in {"bytes=5-9": clip[5:10], "bytes=100-": clip[100:], "bytes=-7": clip[-7:]}.items():
        reply = site.http.get(f"{route}/file", headers={"Range": asked})
        assert (reply.status_code, reply.content) == (206, part)
    problem(site.http.get(f"{route}/file", headers={"Range": f"bytes={len(clip)}-"}), 416)
    assert Image.open(io.BytesIO(site.http.get(f"{route}/frame?time_s=0.5&size_px=160").content)).size == (160, 120)
    assert site.http.get(f"{route}/playable").content[4:8] == b"ftyp"


@pytest.mark.parametrize("name", ["page.html", "drawing.svg"])
def test_a_name_cannot_make_a_browser_run_a_file(site, name):
    reply = site.http.get(f"/v1/videos/{site.add(name=name)['id']}/file")
    assert (reply.headers["content-type"], reply.headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )


def test_every_format_is_served(site):
    video = ok(site.predict(name='a "b".png'))["video"]
    for name, media_type in EXPORT_TYPES.items():
        reply = site.http.get(f"/v1/videos/{video['id']}/graph", params={"format": name})
        assert reply.headers["content-type"].startswith(media_type)
        assert reply.headers["content-disposition"].startswith("attachment; filename*=UTF-8''a%20")
    assert "holding" in site.predict(format="csv").text


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"content": b"", "name": "empty.mp4"}, 422, "empty.mp4 is empty"),
        ({"content": b"words", "name": "notes.mp4"}, 422, "notes.mp4"),
        ({"model": "nowhere"}, 404, "'nowhere'"),
        ({"vocabulary": "nowhere"}, 404, "'nowhere'"),
        ({"vocabulary": '{"objects": []}'}, 422, "objects"),
        ({"fps": "nan"}, 422, "fps"),
        ({"min-score": "0"}, 422, "no field `min-score`"),
        ({"format": "gif"}, 422, "'gif'"),
        ({"metadata": "{"}, 422, "metadata"),
        ({"dataset": "../up"}, 422, "dataset"),
        ({"video_id": "too"}, 422, "video_id"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(start_site, fields, status, named):
    site = start_site(services=())
    assert named in problem(site.predict(**fields), status)
    assert (site.get("/v1/jobs")["items"], site.stored_files()) == ([], [])


def test_captions_that_yield_no_label_fail_before_any_video_is_read(site):
    site.add(dataset="silent")
    assert "no captions" in problem(site.http.post("/v1/trainings", json={"name": "m", "datasets": ["silent"]}), 422)
    site.add(dataset="vague", caption="Lovely!")
    job = site.wait(ok(site.http.post("/v1/trainings", json={"name": "m", "datasets": ["vague"]})))
    assert "yield no label" in job["error"]["detail"]
    assert site.get(job["items_url"])["items"][0]["state"] == "cancelled"


def test_each_limit_names_its_setting(start_site):
    limits = {"max_upload_mb": 0.01, "max_text_mb": 0.001, "max_caption_characters": 10, "max_vocabulary_size": 2}
    site = start_site(services=(), max_queued_jobs=1, **limits)
    assert "VIDSG_MAX_UPLOAD_MB" in problem(site.predict(bytes(20_000)), 413)
    no_length = site.http.post("/v1/parse", content=iter([b" " * 2000]), headers={"Content-Type": "application/json"})
    assert "VIDSG_MAX_TEXT_MB" in problem(no_length, 413)
    assert "VIDSG_MAX_CAPTION_CHARACTERS" in problem(site.upload("/v1/videos", caption="A rather long one."), 422)
    assert "VIDSG_MAX_VOCABULARY_SIZE" in problem(site.predict(vocabulary="general"), 422)
    site.submit()
    assert "VIDSG_MAX_QUEUED_JOBS" in problem(site.predict(), 429)


def test_a_model_file_is_checked_and_replaces_only_when_asked(site):
    exported = model_file()
    assert ok(site.http.post("/v1/models", files={"file": exported}))["name"] == "m"
    assert "exists" in problem(site.http.post("/v1/models", files={"file": exported}), 409)
    ok(site.http.post("/v1/models", files={"file": exported}, data={"replace": True}))
    assert len(site.stored_files()) == 2

    altered = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(exported)) as source, zipfile.ZipFile(altered, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name) + b" ")
    for content, cause in [(altered.getvalue(), "checksum"), (exported[:-30], "cut short")]:
        assert cause in problem(site.http.post("/v1/models", files={"file": content}, data={"name": "n"}), 422)
    site.http.delete("/v1/models/m")
    assert site.stored_files() == []


def test_a_second_file_is_refused_and_not_dropped(site):
    assert "/v1/batches" in problem(site.http.post("/v1/predict", files=[("video", picture())] * 2), 422)


def test_text_that_cannot_be_sent_back_is_not_stored(either_site):
    site = either_site
    video = site.add(metadata='{"speed": NaN}')
    half_an_emoji = {"content": b'[{"text": "\\ud83d"}]', "headers": {"Content-Type": "application/json"}}
    assert "Unicode" in problem(site.http.put(f"/v1/videos/{video['id']}/captions", **half_an_emoji), 422)

    lines = b'{"video": "\\ud83d"}\n{"video": "a.png", "captions": ["\\ud83d"]}\n{"video": "b.png"}'
    files = [("manifest", ("m.jsonl", lines)), ("video", ("a.png", picture())), ("video", ("b.png", picture()))]
    assert ["error" in line for line in site.lines(ok(site.http.post("/v1/batches", files=files)))] == [
        True,
        True,
        False,
    ]
    assert [listed["metadata"] for listed in site.get("/v1/videos")["items"]] == [{"speed": None}, {}]
