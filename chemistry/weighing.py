"""The masses to weigh for an equation."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError
from .equation import OXYGEN, Equation
from .formula import Formula

_LARGEST_BATCH = 1e12


class Portion(NamedTuple):
    """How much of one substance a batch takes or gives."""

    formula: str
    molar_mass: float
    moles: float
    grams: float
    note: str


@dataclass(frozen=True)
class Batch:
    """How much product to make: one gram, unless either is given."""

    grams: float | None = None
    moles: float | None = None

    def __post_init__(self) -> None:
        if self.grams is not None and self.moles is not None:
            raise InputError("give grams or moles, not both")
        for name, amount in vars(self).items():
            if amount is not None and not 0 < amount <= _LARGEST_BATCH:
                raise InputError(
                    f"{name} must be above 0 and at most {_LARGEST_BATCH:g}, not {amount:g}"
                )


def weigh(equation: Equation, batch: Batch) -> tuple[Portion, tuple[Portion, ...]]:
    """The product, and the reactants that it takes."""
    mass = molar_mass(equation.target)
    moles = batch.moles or (batch.grams or 1.0) / mass
    product = Portion(str(equation.target), mass, moles, moles * mass, "")
    return product, tuple(portions(equation, moles))


def as_weighed(value: float) -> str:
    """Four decimals, as an analytical balance shows, or more to keep three digits of a dopant."""
    return f"{value:.{max(4, 2 - math.floor(math.log10(value or 1)))}f}"


def molar_mass(formula: Formula) -> float:
    """Grams per mole, without unknown hydrate water."""
    from pymatgen.core.periodic_table import Element

    # Not `Composition.weight`, which drops trace amounts.
    return sum(float(Element(s).atomic_mass) * float(n) for s, n in formula.elements.items())


def portions(equation: Equation, moles: float) -> list[Portion]:
    """The reactants for `moles` of the target."""
    rows = []
    for formula, coefficient in equation.reactants.items():
        mass, amount = molar_mass(formula), moles * coefficient
        note = _note(formula, equation.adjustable)
        rows.append(Portion(str(formula), mass, amount, mass * amount, note))
    return rows


def _note(formula: Formula, adjustable: Collection[Formula]) -> str:
    if formula == OXYGEN:
        return "from the atmosphere"
    notes = {
        "without its unknown water: assay it first": formula.unknown_water,
        "other amounts balance too": formula in adjustable,
    }
    return "; ".join(note for note, applies in notes.items() if applies)
