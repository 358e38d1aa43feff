"""Signs that a request from this machine was passed on for someone else. A proxy need not say that it is one."""

import ipaddress
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-original-", "x-envoy-", "cf-", "tailscale-")
_ESTABLISHED, _LISTENING = "01", "0A"
_NOBODY, _FIRST_PERSON = 65534, 1000  # user ids
_REMEMBERED_S = 2


class _Socket(NamedTuple):
    port: int
    peer_host: str
    peer_port: int
    state: str
    user_id: int
    inode: str


def sign_of_proxy(scope: Scope) -> str | None:
    """The scope's `Host` must be well formed."""
    headers = Headers(scope=scope)
    if header := next((name for name in headers if name.startswith(_PROXY_HEADERS)), None):
        return f"it has the header {header}"
    if scope.get("http_version") == "1.0":
        return "it uses HTTP/1.0, as nginx does"
    port, asked_port = scope["server"][1], urlsplit(f"//{headers['host']}").port or 80
    if asked_port != port:
        return f"it was sent to port {asked_port}, not {port}"
    return _inspect_caller(scope["client"][1], port, int(time.monotonic() / _REMEMBERED_S))


@lru_cache(256)
def _inspect_caller(caller_port: int, server_port: int, _period: int) -> str | None:
    """A proxy that only copies bytes leaves no trace in them, but Linux says who holds the connection's other end."""
    sockets = list(_tcp_sockets())
    ends = (s for s in sockets if (s.port, s.peer_port, s.state) == (caller_port, server_port, _ESTABLISHED))
    if (caller := next(ends, None)) is None:
        return None
    if caller.user_id not in (0, os.getuid()) and not _FIRST_PERSON <= caller.user_id < _NOBODY:
        return "a system service sent it"
    listening = {s.port for s in sockets if s.state == _LISTENING}
    inbound = {s.inode for s in sockets if s.port in listening and s.state == _ESTABLISHED and _is_remote(s.peer_host)}
    if inbound and any(caller.inode in held and held & inbound for held in _sockets_by_process()):
        return "the program that sent it is serving another machine"
    return None


def _is_remote(host: str) -> bool:
    # The table prints each 32 bits of an address as a number.
    words = (int(host[start : start + 8], 16).to_bytes(4, sys.byteorder) for start in range(0, len(host), 8))
    address = ipaddress.ip_address(b"".join(words))
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _tcp_sockets() -> Iterator[_Socket]:
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, peer, state, _, _, _, user_id, _, inode, *_ = line.split()
                peer_host, peer_port = peer.split(":")
                yield _Socket(int(local[-4:], 16), peer_host, int(peer_port, 16), state, int(user_id), inode)


def _sockets_by_process() -> Iterator[set[str]]:
    """The inodes of each process that this user may inspect."""
    for process in Path("/proc").glob("[0-9]*"):
        held = set()
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    held.add(str(descriptor.readlink()).removeprefix("socket:[").removesuffix("]"))
        yield held
