import pytest

from vidsg_core.errors import VidsgError
from vidsg_core.fetch import download_blocking, resolve
from vidsg_core.settings import Settings
from vidsg_testing.web_files import serve_folder


@pytest.mark.parametrize(
    ("path", "timeout_s", "cause"),
    [
        ("gone.mp4", 60, "answered 404"),
        ("a?silent", 0.5, "sent nothing for 0.5 s"),
        ("a?endless", 2, "has not ended within 2 s"),
        ("a?endless=900000", 2, "too slowly"),
        ("a?endless=2000000", 60, "VIDSG_MAX_UPLOAD_MB"),
        ("a?camera", 60, "live stream"),
        ("a?cut", 60, "broke off"),
        ("a?redirect", 60, "redirects more than"),
        ("a?redirect=ftp://127.0.0.1/a", 60, "cannot be reached"),
    ],
)
def test_a_download_that_cannot_end_well_is_refused_by_name(tmp_path, path, timeout_s, cause):
    with serve_folder(tmp_path) as web, pytest.raises(VidsgError, match=f"^{web.url}.*{cause}"):
        download_blocking(f"{web.url}/{path}", Settings(fetch_timeout_s=timeout_s, max_upload_mb=1), "max_upload_mb")


def test_a_dead_server_is_named_without_its_password(tmp_path):
    with serve_folder(tmp_path) as web:
        pass
    with pytest.raises(VidsgError, match=f"^{web.url}/a.mp4 cannot be reached"):
        download_blocking(web.url.replace("//", "//me:secret@") + "/a.mp4", Settings(), "max_upload_mb")


@pytest.mark.parametrize(
    ("base", "path", "expected"),
    [
        ("https://a.example/x/m.csv?v=1", "in/take #2.mp4", "https://a.example/x/in/take %232.mp4"),
        ("https://a.example/x/m.csv", "/etc/a.mp4", "https://a.example/etc/a.mp4"),
        ("https://a.example/x/m.csv", "12:30.mp4", "https://a.example/x/12:30.mp4"),
        ("s3://bucket/x/m.csv", "../take #2.mp4", "s3://bucket/take #2.mp4"),
        ("s3://bucket/x/m.csv", "https://a.example/a.mp4", "https://a.example/a.mp4"),
    ],
)
def test_a_remote_manifests_paths_are_relative_to_it(base, path, expected):
    assert resolve(base, path) == expected
