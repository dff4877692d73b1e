"""A text-mined recipe's conditions, out of its list of operations."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ...chemistry.conditions import ABSOLUTE_ZERO_C, ATMOSPHERES, Conditions

_OFFSETS = {"C": 0.0, "°C": 0.0, "K": ABSOLUTE_ZERO_C}
# Outside these, the number is a ramp's rate or two numbers run together.
_COOLEST_C, _HOTTEST_C = 100, 3000
# A release repeats a few hundred of them, and each is checked when it is made.
_conditions = lru_cache(maxsize=4096)(Conditions)


def mined_conditions(reaction: Mapping[str, Any]) -> Conditions | None:
    """The hottest firing's temperature, and the atmosphere of the hottest that names one."""
    steps = [
        _step(operation["conditions"])
        for operation in reaction.get("operations") or ()
        if operation.get("type") == "HeatingOperation" and operation.get("conditions")
    ]
    # Of equally hot firings, the last decides what the product is.
    steps = sorted(steps, key=lambda step: step.temperature_c or 0)[::-1]
    kinds = (step.atmosphere_kind for step in steps)
    atmosphere = next((kind for kind in kinds if kind in ATMOSPHERES), None)
    temperature = steps[0].temperature_c if steps else None
    return _conditions(temperature, atmosphere) if temperature or atmosphere else None


def _step(conditions: Mapping[str, Any]) -> Conditions:
    stated = [
        float(value) + _OFFSETS[each["units"]]
        for each in conditions.get("heating_temperature") or ()
        if each.get("units") in _OFFSETS
        for value in (*(each.get("values") or ()), each.get("max_value"))
        if value is not None
    ]
    possible = (round(each) for each in stated if _COOLEST_C <= each <= _HOTTEST_C)
    gases = conditions.get("heating_atmosphere") or ()
    return _conditions(
        max(possible, default=None), gases if isinstance(gases, str) else ", ".join(gases)
    )
