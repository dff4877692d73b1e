"""A short hash of all that decides a reward, which stays put when options are added."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from ..parsers.component import Component
from ..rewards.plausibility import Distinct
from .config import Config

# These are hashed as the components that they build.
_CHOICES = "format_version plugins normalizers parser terms tie_breakers constraints".split()
# The first release hashed these even at their defaults. No other option counts until it is changed.
_FIRST_KEYS = ("k", "ignore", "require_reasoning_end")
_FIRST_OPTIONS = {
    "balanced": ("volatile",),
    "coverage": ("exempt", "pay"),
    "distinct": ("variant", "miss_factor"),
    "foreign_elements": ("volatile",),
    "length": ("free", "limit"),
    "near_miss": ("hydrate", "same_elements", "decay"),
    "non_degenerate": ("spare_sources", "additives"),
    "plausibility": ("excuse_hits",),
    "repetition": ("words",),
}
# Built-in terms whose pay was corrected since, with the options under which it was.
_MENDED: dict[str, dict[str, Any]] = {
    "coverage": {"pay": "first"},
    "distinct": {},
    "near_miss": {},
    "plausibility": {},
}


def fingerprint(
    config: Config,
    components: Iterable[Component],
    weights: Mapping[str, float],
    *,
    first_release: bool = False,
) -> str:
    """With `first_release`, as that release hashed the same config."""

    def options(component: Component) -> dict[str, Any]:
        is_plugin = not type(component).__module__.startswith("synreason.")
        if is_plugin and first_release:
            return component.model_dump()
        counted = _counted(component, _FIRST_OPTIONS.get(component.name, ()))
        mended = None if is_plugin or first_release else _MENDED.get(component.name)
        if mended is not None and mended.items() <= counted.items():
            counted["revision"] = 2
        return counted

    keys = {key: v for key, v in _counted(config, _FIRST_KEYS).items() if key not in _CHOICES}
    description = keys | {
        "ignore": sorted(set(config.ignore)),
        "components": [[component.name, options(component)] for component in components],
        "weights": list(weights.items()),
    }
    text = json.dumps(description, sort_keys=True, default=_canonical)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def first_fingerprints(
    config: Config, components: Collection[Component], weights: Mapping[str, float]
) -> set[str]:
    """What the first release may have stored for a config, whose preset may have been retuned."""

    def as_in_shaped(component: Component) -> Component:
        is_retuned = isinstance(component, Distinct) and component.miss_factor == 0.3
        return component.model_copy(update={"miss_factor": 0.02}) if is_retuned else component

    choices = components, map(as_in_shaped, components)
    return {fingerprint(config, each, weights, first_release=True) for each in choices}


def _counted(model: BaseModel, always: Collection[str]) -> dict[str, Any]:
    return model.model_dump(exclude_defaults=True) | model.model_dump(include=set(always))


def _canonical(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
