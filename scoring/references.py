"""What is known about a target's syntheses, in every form that a row or a caller may hold it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeGuard, TypeVar

from ..chemistry.conditions import Conditions, check_number
from ..errors import InputError
from ..files.cells import decode_objects, is_empty, read_set, read_sets
from ..files.settings import nearest
from ..files.text import excerpt
from ..notices import Notices
from .asked import NOT_SAID, Asked, read_asked
from .outcomes import read_outcome

# What a row may hold beside its references, each as text, which survives any trainer's loader.
BESIDE_REFERENCES = ("experiments", "precedents")
# All that scoring reads of a row but its references and its target.
FURTHER_COLUMNS = (*BESIDE_REFERENCES, *Asked._fields)
_DEEPEST = 5
_LONGEST_REMEMBERED = 20_000
_REMARKS = Notices("remarks on outcomes")


@dataclass(frozen=True)
class Reference:
    """A precursor set that someone tried, and what came of it."""

    precursors: Sequence[str]
    outcome: Literal["success", "failed"] = "success"
    yield_fraction: float | None = None
    conditions: Conditions | None = None

    def __post_init__(self) -> None:
        outcome = read_outcome(self.outcome)
        check_number("yield_fraction", self.yield_fraction, 0, 1)
        if not outcome or (outcome.kind == "partial" and self.yield_fraction in (None, 1)):
            advice = ". A partial success needs a yield_fraction below 1" if outcome else ""
            raise InputError(
                f"outcome is 'success' or 'failed', not {excerpt(self.outcome)}{advice}"
            )
        if outcome.has_remark:
            _REMARKS.say(f"The remark of the outcome {excerpt(self.outcome)} is dropped.")
        object.__setattr__(self, "outcome", "failed" if outcome.kind == "failed" else "success")
        object.__setattr__(self, "precursors", tuple(read_set(_plain(self.precursors))))
        if not isinstance(self.conditions, Conditions | None):
            object.__setattr__(self, "conditions", _from_object(Conditions, self.conditions))

    @property
    def succeeded(self) -> bool:
        """Whether it gave any of the target. Only then can it be rewarded."""
        return self.outcome == "success" and self.yield_fraction != 0


# A plain list is a success, of which nothing more is known.
AnyReference = list[str] | Reference

_Record = TypeVar("_Record", Conditions, Reference)


class GroundTruth(NamedTuple):
    """A target and its references as they are written, with the rest that a row says of them."""

    references: list[AnyReference]
    target: str | None = None
    # Read only for a term that needs them.
    precedents: object = None
    asked: Asked = NOT_SAID


def read_truth(
    cell: object, target: object = None, beside: Mapping[str, Any] | None = None
) -> GroundTruth:
    """Read references, or an object of them and further columns; either may be JSON text.

    Those columns may also lie `beside` the cell.
    """
    cell, beside = _decoded(cell), beside or {}
    # A pandas row is no Mapping.
    if hasattr(cell, "to_dict") and "references" in (row := cell.to_dict()):
        cell = row
    if isinstance(cell, Mapping) and "precursors" not in cell:
        if "references" not in cell:
            raise InputError(f"the label has no key 'references'; its keys are {excerpt([*cell])}")
        if beside:
            beside = {key: _first(beside.get(key), cell.get(key)) for key in FURTHER_COLUMNS}
        else:
            beside = cell
        cell, target = cell["references"], _first(target, cell.get("target"))
    # An empty list is meant, and is the scorer's to allow or refuse. An empty cell is a slip.
    if is_empty(cell):
        raise InputError('there are no references; give precursor sets, as in [["BaCO3", "TiO2"]]')
    if not (is_empty(target) or isinstance(target, str)):
        raise InputError(f"the target must be a formula as text, not {excerpt(target)}")
    references = [*read_references(cell), *read_experiments(beside.get("experiments"))]
    target = None if is_empty(target) else str(target)
    return GroundTruth(references, target, beside.get("precedents"), read_asked(beside.get))


def read_experiments(cell: object) -> Sequence[AnyReference]:
    """A column of that name which holds no precursors is the user's own, and is left alone."""
    if cell is None or "precursors" not in str(cell):
        return ()
    try:
        if isinstance(cell, str) and len(cell) < _LONGEST_REMEMBERED:
            return _remembered(cell)
        return read_references(cell)
    except InputError as error:
        raise InputError(f"experiments: {error}") from None


@lru_cache(maxsize=4096)
def _remembered(text: str) -> tuple[AnyReference, ...]:
    return tuple(read_references(text))


def spell_experiments(experiments: Iterable[Reference]) -> str:
    """JSON text, without what isn't stated."""

    def stated(record: Reference | Conditions) -> dict[str, Any]:
        return {key: value for key, value in vars(record).items() if value is not None}

    return json.dumps(list(experiments), default=stated)


def _first(value: object, otherwise: object) -> object:
    return otherwise if is_empty(value) else value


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


def states_conditions(references: Iterable[AnyReference]) -> bool:
    return any(isinstance(each, Reference) and each.conditions for each in references)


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
    if isinstance(value.get("outcome"), str):
        given["outcome"] = value["outcome"]
    if unknown := next((key for key in given if key not in keys), None):
        raise InputError(f"unknown key {excerpt(unknown)}.{nearest(str(unknown)[:60], keys)}")
    if kind is Reference and "precursors" not in given:
        raise InputError("it has no 'precursors'")
    return kind(**given)
