import io
import os
from fractions import Fraction
from pathlib import Path

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidsg_core.errors import InvalidInput
from vidsg_core.files.captions import fit_span
from vidsg_core.schemas.captions import Caption
from vidsg_media.subtitles import read_captions
from vidsg_testing.samples import write_picture, write_walk

CUES = [(1.5, 4, "José opens the café door."), (61, 62.25, "He sits, then reads.")]
FILES = {
    "a.srt": "1\n00:00:01,500 --> 00:00:04,000\n<i>José</i> opens\nthe café door.\n\n"
    "2\n01:01 --> 1:02,25\n{\\an8}He sits,&nbsp;then reads.\n",
    "a.vtt": "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:01.500 --> 00:04.000 align:start\n"
    "<v Ann>José opens <00:02.000><c>the</c> café door.\n\nNOTE check this\n\nsecond\n"
    "01:01.000 --> 01:02.250\nHe <ruby>sits<rt>rests</rt></ruby>, then reads.\n",
    "a.sbv": "0:00:01.500,0:00:04.000\nJosé opens the café door.\n\n0:01:01.000,0:01:02.250\nHe sits, then reads.",
    "a.ass": "[Script Info]\n\n[Events]\nFormat: Start, End, Text\n"
    "Dialogue: 0:01:01:00,0:01:02:25,He sits,\\Nthen reads.\nComment: 0:00:00.00,0:00:09.00,unused\n"
    "Dialogue: 0:00:00.00,0:00:09.00,{\\p1}m 0 0 l 9 9{\\p0}\n"
    "Dialogue: 0:00:01.50,0:00:04.00,{\\b1}José opens the café door.\n",
}


def read(content, name):
    content = content.encode() if isinstance(content, str) else content
    return [(c.start_s, c.end_s, c.text) for c in read_captions(io.BytesIO(content), name)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_cues_become_plain_text_with_times(name, encoding, line_end):
    assert read(FILES[name].replace("\n", line_end).encode(encoding), name) == CUES


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Elle ouvre le café", "cp1252"),
        ("Muž otevírá dveře", "cp1250"),
        ("Женщина открывает дверь", "cp1251"),
        ("Η γυναίκα ανοίγει την πόρτα", "cp1253"),  # noqa: RUF001
        ("Mężczyzna otwiera lodówkę i kładzie ser", "cp1250"),
        ("男がドアを開ける", "shift_jis"),
        ("一个人打开门", "gbk"),
        ("남자가 문을 연다", "euc_kr"),
    ],
)
def test_other_encodings_are_refused_and_not_garbled(text, encoding):
    with pytest.raises(InvalidInput, match=r"a\.txt is not UTF-8 at line 2"):
        read(f"A door.\n{text}".encode(encoding), "a.txt")


@pytest.mark.parametrize("word", ["café", "Straße", "it’s", "€5", "😀"])  # noqa: RUF001
def test_utf8_with_a_stray_byte_is_refused(word):
    with pytest.raises(InvalidInput, match="not UTF-8 at line 202"):
        read(f"{word}\n".encode() + b"A door opens.\n" * 200 + b"It\x92s a cup.", "a.txt")


@pytest.mark.parametrize("name", ["a.txt", "upload"])
def test_cues_are_found_under_any_name(name):
    assert read(FILES["a.srt"], name) == CUES


def test_rolling_lines_are_read_once_but_a_later_repeat_stays():
    cues = [(0, 2, " \nshe lifts"), (2, 3, "she lifts\n "), (3, 5, "she lifts\na box"), (9, 11, "a box")]
    text = "WEBVTT\n\n" + "".join(f"00:{a:02}.000 --> 00:{b:02}.000\n{words}\n\n" for a, b, words in cues)
    assert read(text, "a.vtt") == [(0, 3, "she lifts"), (3, 5, "a box"), (9, 11, "a box")]


def test_plain_text_has_a_caption_a_line():
    assert read("A cat naps.\n\n At 10:30, it eats. \n", "a.TXT") == [
        (None, None, "A cat naps."),
        (None, None, "At 10:30, it eats."),
    ]
    assert read("WEBVTT", "a.vtt") == read("", "a.srt") == []


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("A cat naps.", "a.srt", "a.srt has no SRT"),
        (FILES["a.srt"].replace("1:02,25", "soon"), "a.srt", "a.srt, line 7: .* not a start and an end"),
        (FILES["a.ass"].replace("0:00:04.00", "x"), "a.ass", "a.ass, line 8"),
        (b"PK\3\4\0\0", "a.txt", "a.txt is not a text file"),
        (b"nonsense", "a.mp4", "a.mp4 is not a video"),
    ],
)
def test_faults_are_named(content, name, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content, name)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 200),
    st.integers(0, 20),
    st.text(":,.->{}\\<\n01ap", max_size=6),
)
def test_a_damaged_file_gives_captions_or_a_message(name, start, length, typed):
    try:
        assert all(text for _, _, text in read(FILES[name][:start] + typed + FILES[name][start + length :], name))
    except InvalidInput as error:
        assert name in str(error)


def test_a_subtitle_track_is_timed_from_the_first_frame(tmp_path):
    video = write_walk(tmp_path / "a.mkv", times_s=[1 + index / 10 for index in range(20)])
    assert read(video.read_bytes(), "a.mkv") == read(write_picture(tmp_path / "a.png").read_bytes(), "a.png") == []
    subtitles = io.BytesIO("1\n00:00:01,500 --> 00:00:02,500\n<b>José</b> waves, twice.\n".encode())
    output = io.BytesIO()
    with av.open(output, "w", "matroska") as both, av.open(video) as pictures, av.open(subtitles) as cues:
        streams = [both.add_stream_from_template(source.streams[0]) for source in (pictures, cues)]
        for source, stream in zip((pictures, cues), streams, strict=True):
            stream.time_base = Fraction(1, 1000)
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    both.mux(packet)
    assert read(output.getvalue(), "both.mkv") == [(0.5, 1.5, "José waves, twice.")]


@pytest.mark.parametrize(
    ("start_s", "end_s", "expected"),
    [
        (1, 4, ((1, 4), None)),
        (None, None, (None, None)),
        (6, None, ((6, 10), None)),
        (-1, 12, ((0, 10), "clamped")),
        (4, 1, (None, "reversed")),
        (4, 4, (None, "reversed")),
        (10, 12, (None, "outside")),
    ],
)
def test_spans_are_fitted_to_a_video_of_ten_seconds(start_s, end_s, expected):
    assert fit_span(Caption(text="A cat naps.", start_s=start_s, end_s=end_s), 10) == expected


@pytest.mark.skipif("VIDSG_TEST_DATA" not in os.environ, reason="VIDSG_TEST_DATA is not set")
def test_files_from_other_libraries_test_suites():
    for path in (Path(os.environ["VIDSG_TEST_DATA"]) / "formats" / "subtitles").glob("*_*"):
        texts = [text for _, _, text in read(path.read_bytes(), path.name)]
        assert texts or path.name in ("webvttpy_no_captions.vtt", "pysubs2_attached_images_aegisub.ass")
        assert not any(mark in text for text in texts for mark in ("-->", "</", "{", "\\", "NOTE", "&amp;")), path
