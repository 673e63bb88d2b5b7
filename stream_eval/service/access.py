"""Who may read and write over HTTP."""

import hmac
from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.exceptions import HTTPException
from starlette.requests import Request

from stream_eval.settings import Settings
from stream_eval.settings.service import split_address


class Access:
    def __init__(self, settings: Settings) -> None:
        host, _ = split_address(settings.listen)
        address = _as_address(host)
        self._on_loopback = address.is_loopback if address else host.lower() == "localhost"
        self._names = {"localhost", *map(str.lower, settings.allowed_hosts)}
        self._token = settings.token

    @property
    def writes_are_off(self) -> bool:
        return not self._on_loopback and not self._token

    def check_read(self, request: Request) -> None:
        """A web page can point its own name at loopback (DNS rebinding), but not hide the name."""
        host = request.headers.get("host", "localhost").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if self._on_loopback and name not in self._names and not _as_address(name):
            raise HTTPException(403, "this host name is not in the setting allowed_hosts")

    def check_write(self, request: Request) -> None:
        """Browsers mark each POST with headers that a page cannot remove."""
        self.check_read(request)
        if "origin" in request.headers or "sec-fetch-site" in request.headers:
            raise HTTPException(403, "web pages may not post records")
        if self.writes_are_off:
            raise HTTPException(403, "writes are off: beyond loopback, set STREAM_EVAL_TOKEN")
        if self._token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            wanted = self._token.get_secret_value().encode()
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), wanted):
                detail = "writes need the header Authorization: Bearer <the service's token>"
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
