"""What a file's name says that it is."""

import re

_MEDIA = (
    "mp4|m4v|mov|mkv|webm|avi|wmv|asf|flv|mpg|mpeg|ps|vob|ts|mts|m2ts|3gp|3g2|ogv|mxf|dv|y4m|h264|hevc|"
    "gif|jpg|jpeg|jfif|png|webp|heic|heif|avif|bmp|tif|tiff"
)


def is_media_file(name: str) -> bool:
    return _has_suffix(name, _MEDIA)


def is_caption_file(name: str) -> bool:
    return _has_suffix(name, "txt|srt|vtt|ass|ssa|sbv")


def is_json_file(name: str) -> bool:
    return _has_suffix(name, "jsonl|ndjson|json")


def _has_suffix(name: str, suffixes: str) -> bool:
    return bool(re.search(rf"\.({suffixes})$", name, re.IGNORECASE))
