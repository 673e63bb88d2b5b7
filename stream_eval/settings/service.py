"""Settings of the HTTP server, of state on disk and of the schema registry."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, SecretStr

from stream_eval.settings.section import Section, as_list


def split_address(address: str) -> tuple[str, int]:
    """
    >>> split_address("[::1]:8642")
    ('::1', 8642)
    """
    match = re.fullmatch(r"(?:\[([^]]+)\]|([^:/\s]+)):([0-9]{1,5})", address)
    if not match or int(match[3]) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT, such as 127.0.0.1:8642")
    return match[1] or match[2], int(match[3])


def _address(address: str) -> str:
    split_address(address)
    return address


def _token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError("must be printable ASCII without spaces")
    return token


def _url(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[^/\s]\S*", url.get_secret_value()):
        raise ValueError("must be a URL that starts with http:// or https://")
    return url


class ServiceSettings(Section):
    listen: Annotated[str, AfterValidator(_address)] = "127.0.0.1:8642"
    token: Annotated[SecretStr, AfterValidator(_token)] | None = None
    allowed_hosts: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    state_dir: Path = Path("stream-eval-state")
    schema_registry: Annotated[SecretStr, AfterValidator(_url)] | None = None  # may hold a password
