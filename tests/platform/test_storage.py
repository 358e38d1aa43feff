import pytest

from vidsg_platform.storage import Storage


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return Storage(str(tmp_path / "a [folder]"))
    s3 = request.getfixturevalue("s3")
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return Storage(f"{s3.url}/{tmp_path.name}")


def test_a_file_appears_whole_or_not_at_all(storage):
    storage.write("a/file", b"old")
    with pytest.raises(KeyboardInterrupt), storage.create("a/file") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert storage.read("a/file") == b"old"

    large = bytes(range(256)) * 80_000  # several parts on S3
    with storage.create("a/file") as file:
        file.write(large)
        assert storage.read("a/file") == b"old"
    with storage.open("a/file") as file:
        file.seek(9_000_001)
        assert file.read() == large[9_000_001:]


def test_deleting_takes_a_prefix_but_not_its_namesakes(storage):
    keys = ["jobs/1/a", "jobs/1/deep/b", "jobs/12/a", "cache/a"]
    for key in keys:
        storage.write(key, b"x")
    storage.delete("jobs/1")
    storage.delete("never/there")
    storage.delete_older("jobs", age_s=600)
    storage.delete_older("cache", age_s=-600)
    storage.delete_older("never", age_s=0)
    assert [key for key in keys if storage.exists(key)] == ["jobs/12/a"]
