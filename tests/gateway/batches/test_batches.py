import io
import json
import tarfile
import warnings
import zipfile

import pytest

from vidsg_testing.calls import ok, picture, problem

CAPTION = "A child kicks a ball."


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def tarred(files, links=()):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as writer:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            writer.addfile(member, io.BytesIO(content))
        for name, kind, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            writer.addfile(member)
    return archive.getvalue()


def manifest(*paths):
    return "".join(json.dumps({"video": path, "captions": [f"About {path}"]}) + "\n" for path in paths).encode()


def send(site, files, **fields):
    """Each item's path, with its error or else its captions."""
    job = site.wait(ok(site.http.post("/v1/batches", files=files, data=fields)))
    return job, [
        (
            item["video"]["path"],
            item["error"]["detail"]
            if item["error"]
            else [caption["text"] for caption in site.get(f"/v1/videos/{item['video']['id']}")["captions"]],
        )
        for item in site.get(job["items_url"])["items"]
    ]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_bad_item_of_an_archive_fails_alone(either_site, pack):
    listed = manifest("cam1/a.png", "broken.png", "missing.png", "cam2/a.png") + b"{not json\n"
    files = {
        "cam1/a.png": picture(),
        "cam2/a.png": picture(),
        "broken.png": b"?",
        "extra.png": picture(),
        "x.jsonl": listed,
    }
    archive = pack({f"kitchen/{name}": content for name, content in files.items()})
    job, items = send(either_site, {"archive": archive}, dataset="kitchen")
    assert job["counts"] == {"items": 5, "items_succeeded": 2, "items_failed": 3, "files_not_in_manifest": 1}
    assert [items[0], items[3]] == [("cam1/a.png", ["About cam1/a.png"]), ("cam2/a.png", ["About cam2/a.png"])]
    assert ("broken.png" in items[1][1], "not among" in items[2][1], "line 5" in items[4][1]) == (True, True, True)
    assert "does not name them: kitchen/extra.png" in job["notes"][0]
    assert ["frames" in line for line in either_site.lines(job)] == [True, False, False, True, False]

    send(either_site, {"archive": archive}, dataset="kitchen")
    assert len(either_site.get("/v1/videos")["items"]) == 2


def test_a_folder_takes_captions_from_files_of_the_same_name(site):
    files = {"d/é.png": picture(), "d/é.txt": CAPTION.encode(), "d/b.png": picture(), "__MACOSX/d/._b.png": b"?"}
    files["d/b.info.json"] = b"{}"
    assert send(site, {"archive": zipped(files)})[1] == [("d/b.png", []), ("d/é.png", [CAPTION])]


@pytest.mark.parametrize("stray", [b"video,note\na.png,blurry", b"video,caption\na.png,Blurry.", b"no table"])
def test_a_stray_table_is_not_taken_for_the_manifest(site, stray):
    files = {f"{stem}.png": picture() for stem in "abc"} | {f"{stem}.txt": stem.encode() for stem in "abc"}
    job, items = send(site, {"archive": zipped(files | {"notes.csv": stray, "d.txt": b"Of no video."})}, predict=False)
    assert items == [("a.png", ["a"]), ("b.png", ["b"]), ("c.png", ["c"])]
    assert job["notes"][0].endswith(": d.txt, notes.csv.")


def test_a_manifest_without_captions_leaves_them_to_the_caption_files(site):
    files = {"a.png": picture(), "a.txt": CAPTION.encode(), "list.csv": b"video,camera\na.png,2"}
    job, items = send(site, {"archive": zipped(files)}, predict=False, caption="In a yard.")
    assert items == [("a.png", [CAPTION, "In a yard."])]
    assert job["notes"] == ["list.csv: kept as metadata, and not read as captions or times: camera."]


@pytest.mark.parametrize("second_name", ["a.png", "./a.png"])
def test_two_members_of_one_name_are_refused_unless_they_are_the_same(site, second_name):
    def twice(first, second):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as writer, warnings.catch_warnings(action="ignore"):
            writer.writestr("a.png", first)
            writer.writestr(second_name, second)
        return {"archive": archive.getvalue()}

    refusal = site.http.post("/v1/batches", files=twice(picture(1), picture(2)))
    assert "two different files named a.png" in problem(refusal, 422)
    assert send(site, twice(picture(1), picture(1)), predict=False)[1] == [("a.png", [])]


def test_copies_in_one_archive_stay_apart(site):
    archive = zipped({"a.png": picture(1), "sub/a.png": picture(1), "sub/a.txt": CAPTION.encode()})
    for _ in range(2):
        assert send(site, {"archive": archive}, predict=False)[1] == [("a.png", []), ("sub/a.png", [CAPTION])]


def test_caption_files_and_manifests_alone_describe_stored_videos(site):
    site.add(name="a.png", path="cam/a.png", caption="Typed.")
    _, items = send(site, [("captions", ("a.en.txt", CAPTION)), ("captions", ("b.txt", CAPTION))], predict=False)
    assert items[0] == ("cam/a.png", ["Typed.", CAPTION])
    assert "b.txt is named as no video" in items[1][1]
    _, items = send(site, {"manifest": ("m.jsonl", manifest("a.png"))}, predict=False)
    assert items == [("cam/a.png", ["Typed.", CAPTION, "About a.png"])]


def test_many_files_match_a_manifest_by_name_where_that_is_certain(site):
    files = [("video", (name, picture())) for name in ("a.png", "b.png", "cam2/c.png")]
    listed = manifest("../videos/a.png", "cam1/b.png", "cam2/b.png", "cam2/c.png")
    job, items = send(site, [*files, ("manifest", ("m.jsonl", listed))], predict=False)
    assert [isinstance(outcome, list) for _, outcome in items] == [True, False, False, True]
    assert site.lines(job)[0]["video"]["path"] == "../videos/a.png"
    assert site.get("/v1/videos")["items"][0]["models"] == []


def test_many_files_with_no_manifest_are_all_items(site):
    files = [("video", (name, picture())) for name in ("a.png", "a.png", "b.png", "no-extension")]
    _, items = send(site, [*files, ("captions", ("b.txt", CAPTION))])
    assert items == [("a.png", []), ("a.png", []), ("b.png", [CAPTION]), ("no-extension", [])]


def test_nothing_outside_the_batch_is_read_or_written(site, tmp_path):
    secret, notes = tmp_path / "secret.png", tmp_path / "notes.txt"
    secret.write_bytes(picture())
    notes.write_text("private")
    listed = manifest("a.png", str(secret), "../secret.png", "soft.png", "hard.png", "copy.png")
    listed += json.dumps({"video": "b.png", "captions": str(notes)}).encode()
    links = [("soft.png", tarfile.SYMTYPE, str(secret)), ("hard.png", tarfile.LNKTYPE, str(secret))]
    files = {"a.png": picture(), "b.png": picture(), "m.jsonl": listed, str(tmp_path / "out.png"): picture()}
    _, items = send(site, {"archive": tarred(files, [*links, ("copy.png", tarfile.LNKTYPE, "a.png")])})
    assert [path for path, outcome in items if isinstance(outcome, list)] == ["a.png", "copy.png"]

    _, items = send(site, {"archive": zipped({"../out.png": picture(), "/out.png": picture(), "a.png": picture()})})
    assert sorted("leads outside" in outcome for _, outcome in items) == [False, True, True]
    assert list(tmp_path.rglob("out.png")) == []


@pytest.mark.parametrize(
    ("archive", "status", "cause"),
    [
        (b"just words", 422, "not a zip or tar"),
        (b"", 422, "not a zip or tar"),
        (zipped({"a.png": picture()})[:-40], 422, "cannot be unpacked"),
        (tarred({"a.png": picture(), "b.png": bytes(range(256)) * 99})[:-60], 422, "cannot be unpacked"),
        (zipped({"readme.md": b""}), 422, "no videos"),
        (zipped({"train.csv": b"video\na.png", "test.csv": b"video\na.png"}), 422, "several files"),
        (zipped({"a.png": bytes(2_000_000)}), 413, "VIDSG_MAX_UNPACKED_MB"),
        (tarred({"a.png": bytes(2_000_000)}), 413, "VIDSG_MAX_UNPACKED_MB"),
        (zipped({f"{n}.png": b"" for n in range(4)}), 413, "VIDSG_MAX_BATCH_FILES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(start_site, archive, status, cause):
    site = start_site(services=(), max_unpacked_mb=1, max_batch_files=3)
    assert cause in problem(site.http.post("/v1/batches", files={"archive": ("k.zip", archive)}), status)


def test_a_batch_with_no_usable_video_fails(site):
    job, _ = send(site, {"video": ("a.mp4", b"")})
    assert (job["state"], "a.mp4 is empty" in job["error"]["detail"]) == ("failed", True)
