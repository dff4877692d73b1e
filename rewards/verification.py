"""Every check on one recipe as a person wrote it, with the equation and the masses to weigh."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..parsers.formula import Formula, FormulaError
from ..parsers.limits import MAX_SET_SIZE
from .base import Verdict
from .charge import Charge, can_be_neutral, charge_fault
from .coverage import Coverage
from .degenerate import NonDegenerate
from .equation import OXYGEN, Equation, balance
from .foreign import VOLATILE_ELEMENTS, ForeignElements
from .reaction import NO_PROPORTIONS, Balanced

READABLE = "readable"


class Portion(NamedTuple):
    """How much of one reactant a batch takes."""

    formula: str
    molar_mass: float
    moles: float
    grams: float
    note: str


@dataclass(frozen=True)
class Verification:
    """The verdicts by check. Checks that need what could not be read are left out."""

    verdicts: dict[str, Verdict]
    equation: Equation | None = None
    # A doubt about the target, which fails nothing: targets are often nominal compositions.
    warning: str | None = None

    @property
    def faults(self) -> dict[str, str]:
        return {name: v.reason for name, v in self.verdicts.items() if not v.passed}


class Verifier:
    """Checks recipes. `also_volatile` names further elements that may leave, such as Cl."""

    def __init__(self, read: Callable[[str], Formula], also_volatile: Iterable[str] = ()) -> None:
        self._read = read
        self._volatile = VOLATILE_ELEMENTS.union(also_volatile)
        self._checks = (
            Coverage(),
            ForeignElements(volatile=self._volatile),
            Charge(),
            Balanced(volatile=self._volatile),
            NonDegenerate(),
        )

    @property
    def names(self) -> list[str]:
        return [READABLE, *(check.name for check in self._checks)]

    def verify(self, target: str, precursors: Sequence[str]) -> Verification:
        products, faults = self._read_each("target", [target])
        formulas, unreadable = self._read_each("precursor", precursors)
        faults += unreadable
        if not precursors:
            faults.append("no precursor is given")
        if len(formulas) > MAX_SET_SIZE:
            faults.append(f"more than {MAX_SET_SIZE} precursors")
        product = None if faults else products[0]
        verdicts = {READABLE: Verdict(not faults, "; ".join(faults) or "every formula is read")}
        for check in self._checks:
            if product or (formulas and not check.needs_target):
                verdicts[check.name] = check.verdict(frozenset(formulas), product)
        if product is None:
            return Verification(verdicts)

        equation = balance(formulas, product, self._volatile)
        # The check allows the solver's tolerance, while an equation must be exact.
        if equation is None and verdicts[Balanced.name].passed:
            verdicts[Balanced.name] = Verdict(False, NO_PROPORTIONS)
        doubts = [] if can_be_neutral(product) else [f"the target {charge_fault(product)}"]
        if product.unknown_water:
            doubts.append("the target's mass leaves out its unknown water")
        return Verification(verdicts, equation, "; ".join(doubts) or None)

    def _read_each(self, role: str, texts: Iterable[str]) -> tuple[list[Formula], list[str]]:
        formulas, faults = [], []
        for text in texts:
            try:
                formulas.append(self._read(text))
            except FormulaError as error:
                faults.append(f"{role}: {error}")
        return list(dict.fromkeys(formulas)), faults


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
