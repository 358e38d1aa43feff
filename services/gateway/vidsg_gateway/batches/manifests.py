"""Whether a table or JSON file in an archive is its manifest, or just lies among its videos."""

import posixpath
from functools import partial

from vidsg_core.errors import InvalidInput
from vidsg_core.files.folders import caption_files_of, is_visible
from vidsg_core.files.kinds import is_media_file
from vidsg_core.files.manifests import is_manifest, read_manifest
from vidsg_core.schemas.manifest import ManifestEntry
from vidsg_gateway.batches.sent_files import SentFiles
from vidsg_gateway.videos.identity import normal_path


def choose_manifest(sent: SentFiles) -> str | None:
    """The one that is named as a manifest, or else the one that reads as the manifest of these files."""
    paths = list(filter(is_visible, sent.paths))
    described = caption_files_of(filter(is_media_file, paths), paths)
    # Cameras and downloaders leave a JSON file of their own beside each video.
    others = {video.rpartition(".")[0] + suffix for video in described for suffix in (".json", ".info.json")}
    found = [path for path in paths if is_manifest(path) and path not in others]
    depth = min((path.count("/") for path in found), default=0)
    found = [path for path in found if path.count("/") == depth]
    named = [path for path in found if posixpath.basename(path).lower().startswith(("manifest.", "captions."))]
    chosen = named or [path for path in found if _describes_archive(sent, path, described)]
    if len(chosen) > 1:
        raise InvalidInput(
            f"The archive has several files that could be its manifest ({', '.join(chosen[:5])}). "
            "Name one `manifest`, or send it as the field `manifest`."
        )
    return chosen[0] if chosen else None


def _describes_archive(sent: SentFiles, path: str, described: dict[str, list[str]]) -> bool:
    """It names every video; or it has captions or labels, and leaves out no video that has a caption file."""
    folder, used = posixpath.dirname(path), set(sent.used)
    try:
        entries = read_manifest(sent.read(path), path, partial(sent.read, folder=folder))
    except InvalidInput:
        return False
    finally:
        sent.used = used
    left_out = described.keys() - {normal_path(posixpath.join(folder, entry.video)) for entry in entries}
    teaches = any(isinstance(e, ManifestEntry) and (e.captions or e.absent or e.frames) for e in entries)
    return not left_out or (teaches and not any(described[video] for video in left_out))
