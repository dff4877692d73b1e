"""KEY=VALUE, as typed on a command line."""

import json
import tomllib
from contextlib import suppress
from typing import Any

from ..errors import ConfigError


def read_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is JSON or TOML if it can be, and otherwise text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise ConfigError(f"{text!r} is not KEY=VALUE, such as seed=1")
    with suppress(ValueError, RecursionError):
        return key, json.loads(value)
    with suppress(ValueError, RecursionError):
        return key, tomllib.loads(f"value = {value}")["value"]
    return key, value


def read_option(text: str) -> tuple[str, Any]:
    """The same for a component's option, whose own type decides if `7` is a name or a number."""
    key, value = read_assignment(text)
    written = text.partition("=")[2].strip()
    if value == written and written.startswith(("{", "[")):
        raise ConfigError(f"{key}: the value is not valid JSON or TOML: {written!r}")
    return key.replace("-", "_"), value if isinstance(value, dict | list | str | None) else written
