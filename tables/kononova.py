"""The text-mined releases of Kononova et al., which are too large to hold."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from ..chemistry.conditions import ABSOLUTE_ZERO_C, ATMOSPHERES, Conditions
from ..errors import InputError
from ..files.reading import Document
from ..files.text import TextReader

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


class Reactions(Document):
    """Early releases are a bare list; later ones wrap it; people also save one reaction a line."""

    def __init__(self, text: TextReader) -> None:
        super().__init__(text)
        # Of the reaction that is being read, from 1.
        self.number = 1

    def __iter__(self) -> Iterator[Any]:
        is_wrapped = self._peek() == "{" and '"reactions"' in self._text.start
        for reaction in self._unwrapped() if is_wrapped else (each for _, each in self.values()):
            yield reaction
            self.number += 1

    def _unwrapped(self) -> Iterator[Any]:
        while self._peek():
            for _ in self._members("{", "}"):
                key = self._value()
                self._expect(":")
                if key == "reactions":
                    yield from (self._next() for _ in self._members("[", "]"))
                else:
                    self._next()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops at the start of each member of a list or an object."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _next(self) -> Any:
        self._peek()
        return self._value()

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"{mark!r} is missing")
        self._advance(self._position + 1)

    def _advance(self, position: int) -> None:
        """Without counting lines, since errors name the reaction."""
        self._position = position

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._text.name}, reaction {self.number}: damaged JSON ({message})")
