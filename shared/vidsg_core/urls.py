"""Telling URLs from paths, and keeping a server to the addresses that its operator has listed."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from urllib.parse import unquote

import httpx2

from vidsg_core.errors import Forbidden, InvalidInput

_SIGNED_QUERY = re.compile(r"\?(.*&)?[\w-]*(signature|sig|token|key)=.*", re.IGNORECASE | re.DOTALL)


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(re.match(r"[a-z][a-z\d+]+://", location, re.IGNORECASE))


def without_secrets(url: str) -> str:
    """The URL as it may be stored or shown: with no user and password, and no query that signs it."""
    return _SIGNED_QUERY.sub("", re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url))


def file_name(location: str) -> str:
    """The last part of a URL, or of a path that a user on any system gave."""
    if is_url(location) and not location.startswith("s3:"):
        location = unquote(re.split("[?#]", location)[0])
    return PureWindowsPath(location.partition("://")[2] or location).name


def parse_url(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        if is_url(url) and parsed.host and 0 <= (parsed.port or 0) < 65536:
            return parsed
    except (httpx2.InvalidURL, UnicodeError):
        pass
    raise InvalidInput(f"{without_secrets(url)!r:.200} is not a URL such as https://example.com/a.mp4.")


def check_listed(url: str, prefixes: Sequence[str], setting: str) -> None:
    """Refuse a URL that lies under none of the prefixes in the variable `setting`. It makes no connection.

    Scheme, host and port must be a prefix's own, and the path must go on from its path at a slash.
    """
    address = parse_url(url)
    if _is_ambiguous(url) or not any(_lies_under(address, parse_url(prefix)) for prefix in prefixes):
        raise Forbidden(
            f"This server may not connect to {without_secrets(url):.200}. "
            f"Its operator can allow that by listing the start of the address in {setting}."
        )


def _is_ambiguous(url: str) -> bool:
    """Programs disagree about where such a URL leads, so it could pass here and end up elsewhere."""
    authority, _, path = url.partition("://")[2].partition("/")
    path = unquote(unquote(path if url.startswith("s3:") else path.partition("?")[0]))
    climbs = re.search(r"(^|/)\.\.($|[/;?#])|[\\\x00-\x1f]", path)
    return bool(climbs or re.search(r"[\\\s]|[?#@].*@", authority))


def _lies_under(address: httpx2.URL, prefix: httpx2.URL) -> bool:
    is_same_server = (address.scheme, address.host, address.port) == (prefix.scheme, prefix.host, prefix.port)
    return is_same_server and f"{address.path}/".startswith(f"{prefix.path.rstrip('/')}/")
