"""The masses to weigh for an equation."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..errors import InputError
from .by_products import OXYGEN
from .elements import atomic_mass
from .equation import Equation
from .formula import Formula

# The part that a precursor plays, where it is not simply a source of the target's elements.
Role = Literal["flux", "solvent", "mineraliser", "reductant"]

_LARGEST_BATCH = 1e12
_AMMONIA_WATER = Formula({"N": 1, "H": 5, "O": 1})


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


@dataclass(frozen=True)
class Reagent:
    """What is known of a precursor's bottle, and of its part in the recipe."""

    # The share of its mass that is the formula: a purity, or a solution's concentration.
    purity: float | None = None
    # The share to add to what the equation takes.
    excess: float | None = None
    molarity: float | None = None
    role: Role | None = None
    # Said without a figure.
    lacks_excess: bool = False
    lacks_concentration: bool = False
    # Why other labels can't be applied.
    unapplied: tuple[str, ...] = ()
    # How the bottle may differ from the formula that was read. These are no labels.
    cautions: tuple[str, ...] = field(default=(), compare=False)

    def doubts(self) -> list[str]:
        """What its grams leave out."""
        said = {
            "the grams are the solute's, not the solution's": self.molarity,
            "not applied: the excess has no figure": self.lacks_excess,
            "not applied: the solution has no concentration": self.lacks_concentration,
        }
        unapplied = (f"not applied: {why}" for why in self.unapplied)
        return [*filter(said.get, said), *unapplied, *self.cautions]


Reagents = Mapping[Formula, Reagent]
_PURE = Reagent()


def weigh(
    equation: Equation, batch: Batch, reagents: Reagents | None = None
) -> tuple[Portion, tuple[Portion, ...]]:
    """The product, and the reactants that it takes."""
    mass = molar_mass(equation.target)
    moles = batch.moles or (batch.grams or 1.0) / mass
    product = Portion(str(equation.target), mass, moles, moles * mass, "")
    return product, tuple(
        _portion(each, equation, moles, (reagents or {}).get(each, _PURE))
        for each in equation.reactants
    )


def as_weighed(value: float) -> str:
    """Four decimals, as an analytical balance shows, or more to keep three digits of a dopant."""
    return f"{value:.{max(4, 2 - math.floor(math.log10(value or 1)))}f}"


def molar_mass(formula: Formula) -> float:
    """Grams per mole, without unknown hydrate water."""
    # Not `Composition.weight`, which drops trace amounts.
    return sum(atomic_mass(s) * float(n) for s, n in formula.elements.items())


def _portion(
    formula: Formula, equation: Equation, target_moles: float, reagent: Reagent
) -> Portion:
    """Its moles hold any excess, and its grams are those of the reagent as it comes."""
    mass = molar_mass(formula)
    moles = target_moles * equation.reactants[formula] * (1 + (reagent.excess or 0))
    note = "; ".join((*_part(formula, equation, reagent), *_corrections(formula, reagent, moles)))
    return Portion(str(formula), mass, moles, mass * moles / (reagent.purity or 1), note)


def _part(formula: Formula, equation: Equation, reagent: Reagent) -> Iterator[str]:
    if formula == OXYGEN:
        yield "from the atmosphere"
    if formula.unknown_water:
        yield "without its unknown water: assay it first"
    if reagent.role and (reagent.role != "flux" or formula in equation.washed_out):
        yield reagent.role
    if formula in equation.placeholders:
        yield "placeholder: other amounts balance too"
    elif formula in equation.adjustable:
        yield "other amounts balance too"


def _corrections(formula: Formula, reagent: Reagent, moles: float) -> Iterator[str]:
    if reagent.excess:
        yield f"with {100 * reagent.excess:g}% excess"
    if reagent.purity:
        yield f"as {100 * reagent.purity:.8g} wt% reagent"
        if formula == _AMMONIA_WATER:
            yield "most bottles state the share of NH3: if yours does, write NH3"
    if reagent.molarity:
        yield f"or {as_weighed(1000 * moles / reagent.molarity)} mL at {reagent.molarity:g} M"
    yield from reagent.doubts()
