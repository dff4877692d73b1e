"""What is known about a target's syntheses, in every form that a row or a caller may hold it."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeGuard, TypeVar

from ..errors import InputError
from ..files.cells import is_empty, read_set, read_sets
from ..files.notation import decode_objects
from ..files.settings import nearest
from ..files.text import excerpt

_ABSOLUTE_ZERO_C = -273.15
OUTCOMES = {
    **dict.fromkeys(
        "success successful succeeded ok pass passed yes y true 1 1.0".split(), "success"
    ),
    **dict.fromkeys("failed failure fail unsuccessful no n false 0 0.0".split(), "failed"),
}
_DEEPEST = 5


@dataclass(frozen=True)
class Conditions:
    """How a set was fired. None stands for not stated."""

    temperature_c: float | None = None
    atmosphere: str | None = None

    def __post_init__(self) -> None:
        _check_number("temperature_c", self.temperature_c, _ABSOLUTE_ZERO_C, math.inf)
        if not isinstance(self.atmosphere, str | None):
            raise InputError(f"atmosphere should be text, not {excerpt(self.atmosphere)}")


@dataclass(frozen=True)
class Reference:
    """A precursor set that someone tried, and what came of it."""

    precursors: Sequence[str]
    outcome: Literal["success", "failed"] = "success"
    yield_fraction: float | None = None
    conditions: Conditions | None = None

    def __post_init__(self) -> None:
        outcome = OUTCOMES.get(str(self.outcome).strip().casefold())
        if outcome is None:
            raise InputError(f"outcome is 'success' or 'failed', not {excerpt(self.outcome)}")
        _check_number("yield_fraction", self.yield_fraction, 0, 1)
        object.__setattr__(self, "outcome", outcome)
        object.__setattr__(self, "precursors", tuple(read_set(_plain(self.precursors))))
        if not isinstance(self.conditions, Conditions | None):
            object.__setattr__(self, "conditions", _from_object(Conditions, self.conditions))

    @property
    def succeeded(self) -> bool:
        """Whether it gave any of the target. Only then can it be paid."""
        return self.outcome == "success" and self.yield_fraction != 0


# A plain list is a success, of which nothing more is known.
AnyReference = list[str] | Reference

_Record = TypeVar("_Record", Conditions, Reference)


class Label(NamedTuple):
    references: list[AnyReference]
    target: str | None


def read_label(cell: object, target: object = None) -> Label:
    """Read references, or an object of `references` and `target`; either may be JSON text."""
    cell = _decoded(cell)
    if isinstance(cell, Mapping) and "precursors" not in cell:
        if "references" not in cell:
            raise InputError(f"the label has no key 'references'; its keys are {excerpt([*cell])}")
        cell, target = cell["references"], cell.get("target") if is_empty(target) else target
    # An empty list is meant, and is the scorer's to allow or refuse. An empty cell is a slip.
    if is_empty(cell):
        raise InputError('there are no references; give precursor sets, as in [["BaCO3", "TiO2"]]')
    if not (is_empty(target) or isinstance(target, str)):
        raise InputError(f"the target must be a formula as text, not {excerpt(target)}")
    return Label(read_references(cell), None if is_empty(target) else str(target))


def read_references(cell: object) -> list[AnyReference]:
    """Sets as lists or as text, `Reference`s, or objects with a reference's keys, in any mix."""
    if is_plain(cell):
        return [*cell]
    cell = _plain(_decoded(cell))
    items = cell if isinstance(cell, list) else [cell]
    if not any(isinstance(item, Mapping | Reference) for item in items):
        return [*read_sets(cell)]
    references: list[AnyReference] = []
    for number, item in enumerate(items, start=1):
        try:
            if isinstance(item, Mapping):
                item = _from_object(Reference, item)
            references.append(item if isinstance(item, Reference) else read_set(item))
        except InputError as error:
            raise InputError(f"reference {number}: {error}") from None
    return references


def is_plain(value: object) -> TypeGuard[list[list[str]]]:
    """Whether the value is a list of lists of strings, as it nearly always is."""
    if type(value) is not list:
        return False
    for entries in value:
        if type(entries) is not list:
            return False
        for entry in entries:
            if type(entry) is not str:
                return False
    return True


def precursors_of(reference: AnyReference) -> Sequence[str]:
    return reference.precursors if isinstance(reference, Reference) else reference


def is_success(reference: AnyReference) -> bool:
    return not isinstance(reference, Reference) or reference.succeeded


def as_stored(references: Iterable[AnyReference]) -> list[Any]:
    """The references as lists and objects, which `read_references` reads back."""
    return [asdict(each) if isinstance(each, Reference) else each for each in references]


def _decoded(cell: object) -> object:
    if not isinstance(cell, str) or not ("precursors" in cell or "references" in cell):
        return cell
    try:
        return decode_objects(cell)
    except ValueError as error:
        raise InputError(f"the label is not valid JSON: {error}") from None


def _plain(value: object, depth: int = _DEEPEST) -> Any:
    """Lists in place of tuples, arrays, generators and Hydra's containers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if depth and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [_plain(item, depth - 1) for item in value]
    return value


def _from_object(kind: type[_Record], value: object) -> _Record:
    keys = [field.name for field in fields(kind)]
    if not isinstance(value, Mapping):
        raise InputError(f"{excerpt(value)} should be an object of {', '.join(keys)}")
    # Parquet gives every object all the keys of its column, with nulls.
    given = {key: item for key, item in value.items() if not is_empty(item)}
    if unknown := next((key for key in given if key not in keys), None):
        raise InputError(f"unknown key {excerpt(unknown)}.{nearest(str(unknown)[:60], keys)}")
    if kind is Reference and "precursors" not in given:
        raise InputError("it has no 'precursors'")
    return kind(**given)


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is None:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= min(high, sys.float_info.max)):
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"above {low:g}"
        raise InputError(f"{name} should be a number {bounds}, not {excerpt(value)}")
