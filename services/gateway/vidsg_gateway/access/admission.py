"""Which project a caller belongs to, by its key or by its being on this machine."""

import ipaddress
from enum import Enum, auto
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

from vidsg_core.errors import Forbidden, Unauthorized
from vidsg_gateway.access.proxies import sign_of_proxy
from vidsg_platform.db.keys import any_key_exists, project_of_key
from vidsg_platform.db.tables import DEFAULT_PROJECT
from vidsg_platform.jobs.backend import Backend


class Access(Enum):
    PRIVATE = auto()  # a socket that only its own user can open
    LOOPBACK = auto()  # needs no key until one has been made
    NETWORK = auto()


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def admit(backend: Backend, access: Access, scope: Scope, headers: Headers | None = None) -> str:
    """The project of the caller of a request or a WebSocket. `headers` take the place of the scope's."""
    if access is Access.PRIVATE:
        return DEFAULT_PROJECT
    headers = headers or Headers(scope=scope)
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        if project := project_of_key(backend.database, secret.strip()):
            return project
        raise Unauthorized("The API key is unknown, or has been revoked.")
    if any_key_exists(backend.database):
        raise Unauthorized("An API key is needed: send `Authorization: Bearer KEY`, or set VIDSG_API_KEY.")
    if access is Access.NETWORK:
        raise Unauthorized("There is no API key yet. Make the first on the server, with `vidsg keys create`.")
    _refuse_other_sites(headers, backend.settings.allowed_origins)
    if sign := sign_of_proxy(scope):
        raise Forbidden(
            f"This request seems to come through a proxy or a tunnel: {sign}. "
            "That needs an API key. Make one with `vidsg keys create`."
        )
    return DEFAULT_PROJECT


def _refuse_other_sites(headers: Headers, allowed_origins: list[str]) -> None:
    """A web page can send requests to localhost, from its own origin or under a name that it controls."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        address = urlsplit(f"//{host}")
        is_local = is_loopback(address.hostname) and address.port != 0
    except ValueError:
        is_local = False
    if not is_local:
        raise Forbidden(f"Without an API key, the host must be localhost, not {host!r}.")
    if origin is not None and origin not in (f"http://{host}", *allowed_origins):
        raise Forbidden(f"The origin {origin!r} may not call without an API key. See VIDSG_ALLOWED_ORIGINS.")
