"""A short hash of all that decides a reward."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from ..component import ScoringComponent
from .config import Config


def fingerprint(
    config: Config, components: Iterable[ScoringComponent], weights: Mapping[str, float]
) -> str:
    """Every option counts, at its default too, and so does each component's `revision`."""
    description = {
        "k": config.k,
        "ignore": sorted(set(config.ignore)),
        "require_reasoning_end": config.require_reasoning_end,
        "components": [[each.name, _described(each)] for each in components],
        "weights": list(weights.items()),
    }
    if config.reasoning_markers:
        description["reasoning_markers"] = config.reasoning_markers
    text = json.dumps(description, sort_keys=True, default=_canonical)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _described(component: ScoringComponent) -> dict[str, Any]:
    revision = type(component).revision
    return ({"revision": revision} if revision > 1 else {}) | component.model_dump()


def _canonical(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
