"""Every check on one recipe as a person wrote it, with the equation and the masses to weigh."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..chemistry.charge import can_be_neutral, charge_fault
from ..chemistry.equation import Equation, balance
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.reaction import NO_PROPORTIONS
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..parsers.limits import MAX_SET_SIZE
from ..rewards.base import Verdict
from ..rewards.checks.balanced import Balanced
from ..rewards.checks.charge import Charge
from ..rewards.checks.coverage import Coverage
from ..rewards.checks.degenerate import NonDegenerate
from ..rewards.checks.foreign import ForeignElements

READABLE = "readable"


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
