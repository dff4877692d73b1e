"""The masses to weigh for an equation."""

from collections.abc import Collection
from typing import NamedTuple

from .equation import OXYGEN, Equation
from .formula import Formula


class Portion(NamedTuple):
    """How much of one reactant a batch takes."""

    formula: str
    molar_mass: float
    moles: float
    grams: float
    note: str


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
