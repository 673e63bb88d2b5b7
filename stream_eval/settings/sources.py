"""Gather settings: flags win over `STREAM_EVAL_*` variables, which win over the TOML file."""

import json
import os
import tomllib
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stream_eval.errors import InputError
from stream_eval.settings.model import Settings

_PREFIX = "STREAM_EVAL_"
_CONFIG_VARIABLE = _PREFIX + "CONFIG"


def load_settings(
    config: Path | str | None = None,
    flags: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """Merge and validate. A flag that is `None` was not given; `defaults` rank lowest."""
    config = config or os.environ.get(_CONFIG_VARIABLE)
    layers = [defaults or {}, _from_file(Path(config)) if config else {}]
    layers += [*_from_environment(), flags or {}]
    return validate_settings(reduce(_merge, layers, {}))


def validate_settings(values: Mapping[str, Any]) -> Settings:
    """Validate, and turn what is wrong into one line that names each key."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                problems.append(f"unknown setting {key!r}")
            else:
                message = problem["msg"].removeprefix("Value error, ")
                problems.append(f"setting {key!r}: {message}" if key else message)
        raise InputError("; ".join(problems)) from None


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read settings from {path}: {error}") from None


def _from_environment() -> list[dict[str, Any]]:
    """`STREAM_EVAL_KAFKA__GROUP` sets `kafka.group`. Lists and tables are written as JSON."""
    layers = []
    for name, text in sorted(os.environ.items()):
        if name.startswith(_PREFIX) and name != _CONFIG_VARIABLE and text:
            value = _json_or_text(text)
            for key in reversed(name.removeprefix(_PREFIX).lower().split("__")):
                value = {key: value}
            layers.append(value)
    return layers


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text) if text[0] in "[{" else text
    except ValueError:
        return text  # a password or an IPv6 address may start with a bracket too


def _merge(lower: dict[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for key, value in upper.items():
        if isinstance(value, Mapping):
            below = merged.get(key)
            merged[key] = _merge(below if isinstance(below, dict) else {}, value)
        elif value is not None:
            merged[key] = value
    return merged
