import pytest
import s3fs
from botocore.exceptions import ClientError

from vidsg_platform.jobs.upkeep import Upkeep
from vidsg_platform.storage import S3_MOST_PARTS, Storage
from vidsg_testing.calls import ok, problem
from vidsg_testing.clock import let_time_pass
from vidsg_testing.stand_ins import model_file


@pytest.fixture
def s3_url(s3, tmp_path, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return f"{s3.url}/{tmp_path.name}"


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    return Storage(str(tmp_path / "a [folder]") if request.param == "folder" else request.getfixturevalue("s3_url"))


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


def test_a_deletion_that_s3_denies_is_an_error_and_is_tried_again(start_site, s3, s3_url, monkeypatch):
    site, call = start_site(storage_url=s3_url, services=()), s3fs.S3FileSystem._call_s3

    async def deny(files, method, *arguments, **fields):
        """S3's answers to a user who lacks DeleteObject. A bulk deletion gets 200, with an error for each key."""
        denial = {"Code": "AccessDenied", "Message": "Access Denied"}
        if method == "delete_objects":
            return {"Errors": [key | denial for key in fields["Delete"]["Objects"]]}
        if method == "delete_object":
            raise ClientError({"Error": denial}, "DeleteObject")
        return await call(files, method, *arguments, **fields)

    video = site.add()
    ok(site.http.post("/v1/models", files={"file": model_file()}))
    with monkeypatch.context() as patch:
        patch.setattr(s3fs.S3FileSystem, "_call_s3", deny)
        for route in (f"/v1/videos/{video['id']}", "/v1/models/m"):
            assert "Access Denied" in problem(site.http.delete(route), 503)
        let_time_pass(site.backend, hours=2)
        Upkeep(site.backend).delete_expired()
        assert len(s3.files.find(s3_url)) == 3
    Upkeep(site.backend).delete_expired()
    assert s3.files.du(s3_url) == 0


def test_the_largest_upload_fits_the_parts_that_s3_allows(start_site, s3_url):
    backend = start_site(storage_url=s3_url, services=()).backend
    with backend.storage.create("a") as file:
        assert file.blocksize * S3_MOST_PARTS >= backend.settings.max_upload_mb * 2**20
    assert backend.storage.read("a") == b""


def test_abandoned_uploads_are_aborted_but_not_those_of_others(s3, s3_url):
    bucket, _, root = s3_url.removeprefix("s3://").partition("/")

    def unfinished():
        uploads = s3.files.call_s3("list_multipart_uploads", Bucket=bucket).get("Uploads", [])
        return sorted(upload["Key"] for upload in uploads if upload["Key"].startswith(root))

    for key in (f"{root}/videos/a", f"{root}2/videos/a"):
        upload_id = s3.files.call_s3("create_multipart_upload", Bucket=bucket, Key=key)["UploadId"]
        s3.files.call_s3("upload_part", Bucket=bucket, Key=key, UploadId=upload_id, PartNumber=1, Body=b"part")
    Storage(s3_url).abort_older_uploads(age_s=600)
    assert len(unfinished()) == 2
    Storage(s3_url).abort_older_uploads(age_s=-600)
    assert unfinished() == [f"{root}2/videos/a"]
