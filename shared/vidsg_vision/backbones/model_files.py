"""The files of a pretrained model, from a folder or the model hub, and what identifies them."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from pathlib import Path
from typing import Any

from vidsg_core.errors import Unavailable
from vidsg_core.progress import report_progress
from vidsg_vision.backbones.loading import load_once
from vidsg_vision.backbones.settings import OPEN_CLIP_PREFIX, network_settings

# The tested revisions. Any other model is taken at `NAME@REVISION`, or as its main branch was when first fetched.
PINNED_REVISIONS = {
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "HuggingFaceTB/SmolVLM-256M-Instruct": "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "microsoft/xclip-base-patch32": "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
}
FILE_PATTERNS = ["*.json", "*.txt", "*.model", "*.jinja", "*.safetensors"]
WEIGHTS, SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
# Without one of these sets transformers raises nothing: it makes a tokenizer to which every word is unknown.
TOKENIZER_FILES = (["tokenizer.json"], ["vocab.json", "merges.txt"], ["spiece.model"], ["tokenizer.model"])
COLOUR_FILES = ("processor_config.json", "preprocessor_config.json")


def model_folder(name: str) -> Path:
    """It holds every file that is needed. Once it does, the hub is not asked again."""
    return _finder(name)()


@cache
def fingerprint(name: str) -> str:
    """Differs whenever the model's files do. For a pinned model it needs no file."""
    if Path(name).is_dir():
        return load_once(partial(_digest, model_folder(name)))()
    repository, _, revision = name.partition("@")
    pinned = None if revision else PINNED_REVISIONS.get(repository)
    return f"{repository}@{pinned or model_folder(name).name}"  # A snapshot's folder is named after its commit.


def encoder_fingerprint() -> str:
    """open_clip fetches its own files, which only their name identifies unless they lie in a folder."""
    name = network_settings().encoder
    if name.startswith(folder_prefix := f"{OPEN_CLIP_PREFIX}local-dir:"):
        return _digest(Path(name.removeprefix(folder_prefix)))
    return name if name.startswith(OPEN_CLIP_PREFIX) else fingerprint(name)


def weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).exists() or not (folder / SHARD_INDEX).exists():
        return [folder / WEIGHTS]
    shards = json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"].values()
    return [folder / shard for shard in sorted(set(shards))]


@cache
def _finder(name: str) -> Callable[[], Path]:
    @load_once
    def find() -> Path:
        folder = Path(name) if Path(name).is_dir() else _download(name)
        if missing := _missing_files(folder):
            raise Unavailable(f"The model {name!r} lacks {', '.join(missing)}.")
        return folder

    return find


def _missing_files(folder: Path) -> list[str]:
    def has(*names: str) -> bool:
        return all((folder / name).exists() for name in names)

    if not has("config.json"):
        return ["config.json"]
    config = json.loads((folder / "config.json").read_bytes())
    missing = [path.name for path in weight_files(folder) if not path.exists()]
    reads_text = "text_config" in config or "vocab_size" in config
    if reads_text and not any(has("tokenizer_config.json", *names) for names in TOKENIZER_FILES):
        missing.append("its tokenizer's files")
    if "vocab_size" not in config or "vision_config" in config:
        missing += [] if any(map(has, COLOUR_FILES)) else [" or ".join(COLOUR_FILES)]
    return missing


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    revision = revision or PINNED_REVISIONS.get(repository, "main")
    fetch = partial(snapshot_download, repository, revision=revision, allow_patterns=FILE_PATTERNS)
    try:
        with suppress(FileNotFoundError):
            if not _missing_files(folder := Path(str(fetch(ignore_patterns="*/*", local_files_only=True)))):
                return folder
        return Path(str(fetch(ignore_patterns="*/*", tqdm_class=_reporting_bar(f"downloading {repository}, MB"))))
    except Exception as error:
        raise Unavailable(f"The model {name!r} is no folder, and could not be downloaded: {error}") from error


def _reporting_bar(stage: str) -> Any:
    """A progress bar class for the hub's client, which draws nothing and reports the bytes as progress."""
    from tqdm import tqdm

    context = copy_context()  # The client updates its bars from threads of its own.

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._counts_bytes = options.get("unit") == "B"
            super().__init__(*arguments, **options)

        def display(self, *arguments: Any, **options: Any) -> None:
            if self._counts_bytes and self.n and self.total:
                context.copy().run(report_progress, stage, int(self.n / 1e6), int(self.total / 1e6))

    return Bar


@cache
def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in FILE_PATTERNS for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
