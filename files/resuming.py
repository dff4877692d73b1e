"""Whether unfinished work may go on under today's settings."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..errors import ConfigError
from .writing import to_json

Settings = Mapping[str, Any]

_CHANGES_SHOWN = 3
_LONGEST_SHOWN = 120


def changed_settings(
    before: Settings, now: Settings, free: Collection[str] = (), defaults: Settings | None = None
) -> list[str]:
    """Each difference in words, but for the dotted keys in `free`.

    A key that `before` lacks counts as its value in `defaults`: it was added since.
    """
    was, is_now = _flattened(before), _flattened(now)
    was |= {key: value for key, value in _flattened(defaults or {}).items() if key not in was}
    changes = []
    for key in was | is_now:
        if was.get(key) != is_now.get(key) and key not in free:
            values = f"was {was.get(key)!r}, is now {is_now.get(key)!r}"
            changes.append(f"{key} {values if len(values) < _LONGEST_SHOWN else 'differs'}")
    return changes


def refuse_changes(output: object, changes: Sequence[str], way_out: str) -> None:
    if changes:
        shown = "; ".join(changes[:_CHANGES_SHOWN])
        raise ConfigError(f"{output} was begun under other settings: {shown}. {way_out}")


def _flattened(settings: Settings, prefix: str = "") -> dict[str, Any]:
    """Dotted keys, with values as they come back from a file."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.loads(to_json(value))
    return flat
