"""The files inside an uploaded zip or tar. No member is ever written to disk under its own name."""

import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import BinaryIO, NoReturn, cast

from vidsg_core.errors import InvalidInput, TooLarge
from vidsg_core.settings import Settings
from vidsg_gateway.limits import check_size
from vidsg_gateway.videos.identity import normal_path
from vidsg_platform.jobs.failures import explain

OpenFile = Callable[[], AbstractContextManager[BinaryIO]]

_UTF8_NAME = 0x800
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, NotImplementedError, RuntimeError),
)


@contextmanager
def blame_damage_on(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = "it needs a password" if "password" in str(error) else str(error).splitlines()[0]
        raise explain(error) or InvalidInput(f"{name} cannot be unpacked: {cause}.") from error


@contextmanager
def open_archive(settings: Settings, file: BinaryIO, name: str) -> Iterator[list[tuple[str, OpenFile]]]:
    """Its files with their paths. A symbolic link or a device in a tar is one that cannot be opened."""
    with ExitStack() as stack:
        links: dict[str, str | None] = {}
        with blame_damage_on(name):
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            if not is_zip:
                # A compressed tar can only be read from its start, so it is repacked as a plain zip.
                repacked = cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
                links = _repack_tar(settings, file, name, repacked)
                file = repacked
            archive = stack.enter_context(zipfile.ZipFile(file))
        members = [member for member in archive.infolist() if not member.is_dir()]
        _check_limits(settings, name, len(members), sum(member.file_size for member in members))
        _refuse_namesakes(name, members)
        files: dict[str, OpenFile] = {
            normal_path(_path_of(member)): partial(_unpack, archive, member) for member in members
        }
        for path, target in links.items():
            files[normal_path(path)] = (target and files.get(normal_path(target))) or partial(_refuse_link, path)
        yield list(files.items())


def _refuse_namesakes(name: str, members: list[zipfile.ZipInfo]) -> None:
    """Nothing says which of two files at one path a caption is about."""
    contents: dict[str, tuple[int, int]] = {}
    for member in members:
        path, content = normal_path(_path_of(member)), (member.CRC, member.file_size)
        if contents.setdefault(path, content) != content:
            raise InvalidInput(f"{name} holds two different files named {path}. Rename one, and pack it again.")


def _refuse_link(path: str) -> NoReturn:
    raise InvalidInput(f"{path} is a link, not a file. With tar, -h packs the file that it leads to.")


def _repack_tar(settings: Settings, file: BinaryIO, name: str, output: BinaryIO) -> dict[str, str | None]:
    """Returns the links. Only hard ones have a target: they are how tar stores a file that it has met before."""
    links: dict[str, str | None] = {}
    size_bytes = 0
    if not tarfile.is_tarfile(file):
        raise InvalidInput(f"{name} is not a zip or tar archive.")
    with tarfile.open(fileobj=file, errors="replace") as tar, zipfile.ZipFile(output, "w") as repacked:
        for count, member in enumerate(tar, start=1):
            size_bytes += member.size
            _check_limits(settings, name, count, size_bytes)
            if member.islnk():
                links[member.name] = member.linkname
            elif member.isfile() and (content := tar.extractfile(member)):
                with repacked.open(member.name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(content, copy)
            elif not member.isdir():
                links[member.name] = None
    return links


def _check_limits(settings: Settings, name: str, file_count: int, size_bytes: int) -> None:
    check_size(settings, "max_unpacked_mb", f"{name}, unpacked,", size_bytes)
    if file_count > settings.max_batch_files:
        raise TooLarge(f"{name} has more than {settings.max_batch_files} files (VIDSG_MAX_BATCH_FILES).")


def _path_of(member: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 names without the flag that says so.
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


@contextmanager
def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[BinaryIO]:
    with tempfile.SpooledTemporaryFile(16 << 20) as copy:
        with blame_damage_on(_path_of(member)), archive.open(member) as content:
            shutil.copyfileobj(content, copy)
        copy.seek(0)
        yield cast(BinaryIO, copy)
