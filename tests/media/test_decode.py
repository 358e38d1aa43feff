import csv
import io
import os
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from vidsg_core.errors import TooLarge, UnreadableMedia
from vidsg_media import skipping, video
from vidsg_media.decode import FrameSampler, probe
from vidsg_testing.encodings import DURATION_S, FPS, QUIET_X265, SIZE, STILLS, VIDEOS, scene
from vidsg_testing.samples import compose, walking_box, write_sound, write_video, write_walk


def sample(content, fps=2, max_side_px=768, **options):
    content = content.read_bytes() if isinstance(content, Path) else content
    sampler = FrameSampler(io.BytesIO(content), "sample", fps=fps, max_side_px=max_side_px, **options)
    return sampler, list(sampler)


def difference(a, b):
    return np.abs(a.astype(float) - b).mean()


def grey(pixels):
    return np.asarray(Image.fromarray(pixels).convert("L"))


@pytest.mark.parametrize("way", VIDEOS)
def test_a_scene_looks_the_same_however_it_was_saved(way, tmp_path):
    sampler, frames = sample(VIDEOS[way](tmp_path))
    assert (sampler.info.width, sampler.info.height) == SIZE
    assert (sampler.duration_s, sampler.partial) == (pytest.approx(DURATION_S, abs=0.01), False)
    assert [frame.time_s for frame in frames] == [0, 0.5, 1, 1.5, 2, 2.5]
    for time_s, pixels in frames:
        differences = [difference(pixels[::4], true[::4]) for true in scene()]
        assert np.argmin(differences) == time_s * FPS
        assert min(differences) < 6  # neighbouring frames differ by 16


@pytest.mark.parametrize("way", STILLS)
def test_a_picture_is_a_video_of_one_frame(way):
    sampler, [frame] = sample(STILLS[way]())
    assert (sampler.info.is_still, sampler.info.width, sampler.info.height) == (True, *SIZE)
    assert (frame.time_s, sampler.duration_s, frame.pixels.shape) == (0, 0, (240, 320, 3))
    assert difference(grey(frame.pixels), grey(scene()[0])) < 4


def test_what_is_transparent_is_white():
    file = io.BytesIO()
    Image.new("RGBA", (8, 8), (255, 0, 0, 0)).save(file, "PNG")
    assert (sample(file.getvalue())[1][0].pixels == 255).all()


@pytest.mark.parametrize(("max_side_px", "shape"), [(100, (75, 100, 3)), (5000, (240, 320, 3))])
def test_frames_shrink_but_never_grow(max_side_px, shape, tmp_path):
    for content in (VIDEOS["rotated 90"](tmp_path), STILLS["JPEG, orientation 6"]()):
        assert sample(content, max_side_px=max_side_px)[1][0].pixels.shape == shape


def test_a_held_frame_repeats_and_a_short_video_has_one(tmp_path):
    _, frames = sample(write_video(tmp_path / "slow.mp4", scene()[:2], fps=1))
    assert [frame.pixels is frames[0].pixels for frame in frames] == [True, True, False, False]
    assert len(sample(write_video(tmp_path / "short.mp4", scene()[:1], fps=30))[1]) == 1


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        (".mp4", "libx264", {"g": "24", "bf": "5", "b_strategy": "0"}),
        (".ts", "libx264", {"x264-params": "keyint=12:open-gop=1:b-adapt=0"}),
        (".mkv", "libx264", {"x264-params": "keyint=12:intra-refresh=1"}),
        (".mp4", "libx265", QUIET_X265),
        (".webm", "libvpx-vp9", {"g": "20", "cpu-used": "8"}),
        (".mpg", "mpeg2video", {"g": "12", "bf": "2"}),
        (".avi", "mpeg4", {"g": "12", "bf": "2"}),
    ],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_skipping_changes_no_picture(suffix, codec, options, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "_thread_count", lambda pixels: threads)
    path = write_walk(tmp_path / f"a{suffix}", duration_s=5, fps=30, size=(160, 128), codec=codec, options=options)
    with av.open(str(path)) as container:
        everything = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    for fps, start_s in [(0.3, 0), (2, 0), (7, 0), (13, 0), (30, 0), (2, 3.21)]:
        sampler, frames = sample(path, fps, start_s=start_s)
        assert len(frames) == np.ceil((5 - start_s) * fps)
        assert not sampler.partial
        for time_s, pixels in frames:
            assert np.array_equal(pixels, everything[int(time_s * 30 + 0.02)]), (fps, time_s)


def test_most_frames_are_never_decoded(tmp_path, monkeypatch):
    path = write_walk(tmp_path / "a.mp4", duration_s=10, fps=30, size=(160, 128), options={"g": "30"})
    decoded, decode = [], skipping._decode

    def counting(codec, packet):
        decoded.extend(frames := decode(codec, packet))
        return frames

    monkeypatch.setattr(skipping, "_decode", counting)
    assert len(sample(path)[1]) == 20
    assert len(decoded) < 0.4 * 300


def test_shortcuts_for_large_frames_move_a_picture_by_two_frames_at_most(tmp_path):
    frames = [np.full((128, 256, 3), 20 + 6 * (index % 37), np.uint8) for index in range(200)]
    options = {"g": "61", "sc_threshold": "0"}
    _, sampled = sample(write_video(tmp_path / "a.mp4", frames, fps=30, options=options), max_side_px=64)
    lead = [round((pixels.mean() - 20) / 6) - round(time_s * 30) % 37 for time_s, pixels in sampled]
    assert lead[4] == 1  # the key frame that follows the tick at 2 s
    assert set(lead) <= {0, 1, 2}


CUTTABLE = {
    ".mp4": {"muxer": {"movflags": "faststart"}},
    ".mov": {"muxer": {"movflags": "frag_keyframe+empty_moov"}, "options": {"g": "8"}},
    ".mkv": {},
    ".webm": {"codec": "libvpx", "muxer": {"live": "1"}},
    ".avi": {"codec": "mpeg4"},
    ".ts": {},
    ".flv": {},
}


@pytest.mark.parametrize("suffix", [*CUTTABLE, ".gif"])
def test_a_file_cut_short_is_partial(suffix, tmp_path):
    noisy = [
        frame ^ np.random.default_rng(0).integers(0, 32 + i, frame.shape, np.uint8) for i, frame in enumerate(scene())
    ]
    path = (
        VIDEOS["GIF"](tmp_path) if suffix == ".gif" else write_video(tmp_path / f"a{suffix}", noisy, **CUTTABLE[suffix])
    )
    content = path.read_bytes()
    assert not sample(content)[0].partial
    for share in (0.5, 0.7, 0.9):
        sampler, frames = sample(content[: int(len(content) * share) | 1])
        assert sampler.partial
        assert frames[-1].time_s < sampler.duration_s < DURATION_S


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_file_cut_between_two_frames_is_partial(suffix, tmp_path):
    path = write_walk(tmp_path / f"a{suffix}", **CUTTABLE[suffix])
    with av.open(str(path)) as container:
        packet = list(container.demux())[10]
        end = packet.pos + packet.size
    assert all(sample(path.read_bytes()[: end + extra])[0].partial for extra in range(8))


def test_a_transport_stream_cut_between_its_packets_is_partial_unless_a_frame_ends_there(tmp_path):
    content = write_walk(tmp_path / "a.ts", options={"g": "1"}).read_bytes()
    assert sum(sample(content[: 188 * count])[0].partial for count in range(100, 110)) >= 7


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_download_that_ends_in_zeros_is_partial(suffix, tmp_path):
    content = write_walk(tmp_path / f"a{suffix}", duration_s=9, **CUTTABLE[suffix]).read_bytes()
    sampler, _ = sample(content[: len(content) * 2 // 3].ljust(len(content), b"\0"))
    assert sampler.partial
    assert sampler.duration_s < 8


def test_damage_in_the_middle_is_passed_over(tmp_path):
    content = bytearray(write_walk(tmp_path / "a.mp4", duration_s=9, options={"g": "10"}).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(2000)
    sampler, frames = sample(bytes(content))
    assert (len(frames), sampler.partial) == (18, False)
    assert difference(frames[-1].pixels, compose({"person": walking_box(8.5 / 9)})) < 4


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda folder: b"", "is empty"),
        (lambda folder: b"Dear reader,\n" * 200, "not a video or picture"),
        (lambda folder: np.random.default_rng(0).bytes(50_000), "not a video or picture"),
        (lambda folder: write_sound(folder / "a.m4a"), "only sound"),
        (lambda folder: VIDEOS["plain"](folder).read_bytes()[:5000], "cut short"),
        (lambda folder: STILLS["JPEG, orientation 1"]()[:3000], "cut short"),
        (lambda folder: STILLS["alpha"]()[:9000], "cut short"),
        (lambda folder: STILLS["HEIF, on its side"]()[:2000], "cut short"),
        (lambda folder: STILLS["WEBP, on its side"]()[:2000], "cut short"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(make, cause, tmp_path):
    with pytest.raises(UnreadableMedia, match=f"^sample .*{cause}"):
        sample(make(tmp_path))


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("list.ffconcat", "ffconcat version 1.0\nfile other.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_list_of_other_files_is_not_followed(name, listing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_walk("other.ts")
    Path(name).write_text(listing)
    with av.open(name) as unguarded:
        assert next(unguarded.decode(video=0))
    with Path(name).open("rb") as file, pytest.raises(UnreadableMedia, match="not a video"):
        probe(file, name)


@pytest.mark.parametrize(
    ("way", "variable", "limit"),
    [
        ("plain", "VIDSG_MAX_DURATION_S", "2"),
        ("no duration", "VIDSG_MAX_DURATION_S", "2"),
        ("GIF", "VIDSG_MAX_DURATION_S", "2"),
        ("plain", "VIDSG_MAX_PIXELS", "50000"),
        ("GIF", "VIDSG_MAX_PIXELS", "50000"),
        ("resized midway", "VIDSG_MAX_PIXELS", "100000"),
    ],
)
def test_limits(way, variable, limit, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, limit)
    with pytest.raises(TooLarge, match=variable):
        sample(VIDEOS[way](tmp_path))


@pytest.mark.skipif("VIDSG_TEST_DATA" not in os.environ, reason="VIDSG_TEST_DATA is not set")
def test_files_from_other_libraries_test_suites():
    folder = Path(os.environ["VIDSG_TEST_DATA"]) / "formats" / "video"
    for row in csv.DictReader((folder / "INDEX.tsv").read_text().splitlines(), delimiter="\t"):
        if row["codec"] != "-":
            sampler, frames = sample(folder / row["file"], fps=1, max_side_px=200)
            assert frames and not sampler.partial, row["file"]
            height = sampler.info.width if row["rotation"] == "-90" else sampler.info.height
            assert height == int(row["size"].split("x")[1]), row["file"]
