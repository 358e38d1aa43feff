import pytest

from vidsg_core.errors import Forbidden, InvalidInput
from vidsg_core.urls import check_listed, file_name, without_secrets

PREFIXES = ["https://media.example/clips", "http://cam.example:8080/", "s3://bucket/in/", "rtsp://cam.example"]


@pytest.mark.parametrize(
    "url",
    [
        "https://media.example/clips",
        "https://MEDIA.example:443/clips/a b..mp4?next=../x",
        "http://cam.example:8080/a.mp4",
        "s3://bucket/in/a.mp4",
        "rtsp://user:password@cam.example/door",
    ],
)
def test_a_url_under_a_prefix_passes_and_none_does_by_default(url):
    check_listed(url, PREFIXES, "VIDSG_X")
    with pytest.raises(Forbidden, match="VIDSG_X"):
        check_listed(url, [], "VIDSG_X")


@pytest.mark.parametrize(
    "url",
    [
        "http://media.example/clips/a.mp4",
        "https://media.example/clips-private/a.mp4",
        "https://media.example.other.example/clips/a.mp4",
        "https://media.example@other.example/clips/a.mp4",
        "rtsp://cam.example#@other.example/",
        "https://media.example:444/clips/a.mp4",
        "https://media.example/clips/../a.mp4",
        "https://media.example/clips/%2e%2e/a.mp4",
        "https://media.example/clips/..%2Fa.mp4",
        "https://media.example/clips/..%5Ca.mp4",
        "https://media.example/clips/..;/a.mp4",
        "s3://bucket/input/a.mp4",
        "s3://bucket/in/?/../../a.mp4",
        "s3://bucket-2/in/a.mp4",
    ],
)
def test_any_other_url_is_refused(url):
    with pytest.raises(Forbidden):
        check_listed(url, PREFIXES, "VIDSG_X")


@pytest.mark.parametrize("url", ["a.mp4", "file:///a.mp4", "http://", "http://a.example:port/", "http://a\n.example"])
def test_what_is_no_url_is_named(url):
    with pytest.raises(InvalidInput, match="is not a URL"):
        check_listed(url, PREFIXES, "VIDSG_X")


def test_secrets_are_not_shown_and_a_name_has_no_query():
    assert without_secrets("https://me:secret@a.example/a.mp4?v=1&X-Amz-Signature=f0") == "https://a.example/a.mp4"
    assert without_secrets("https://a.example/get?id=3") == "https://a.example/get?id=3"
    names = map(file_name, ["https://a.example/x/a%20b.mp4?v=1/2", "s3://b/a b.mp4", r"C:\x\a b.mp4", "x/a b.mp4"])
    assert set(names) == {"a b.mp4"}
