"""Every check on one recipe as a person wrote it, with the equation and the masses to weigh."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..chemistry.charge import can_be_neutral, charge_fault
from ..chemistry.elements import SYMBOLS
from ..chemistry.equation import Equation, balance
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.kinship import supplies
from ..chemistry.reaction import NO_PROPORTIONS
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..chemistry.weighing import Batch, Portion, weigh
from ..errors import InputError
from ..files.versions import VERIFICATION_VERSION
from ..parsers.formulas.targets import TargetReading, read_target
from ..parsers.limits import MAX_SET_SIZE
from ..rewards.base import Verdict
from ..rewards.checks.balanced import Balanced
from ..rewards.checks.charge import Charge
from ..rewards.checks.coverage import Coverage
from ..rewards.checks.degenerate import NonDegenerate
from ..rewards.checks.foreign import ForeignElements

READABLE = "readable"
_ONE_GRAM = Batch()


@dataclass(frozen=True)
class Verification:
    """A recipe's verdicts, its equation, and what to weigh."""

    # `readable` and each check. Checks that need what could not be read are left out.
    verdicts: dict[str, Verdict]
    equation: Equation | None = None
    # Doubts about the target, which fail nothing: targets are often nominal compositions.
    warning: str | None = None
    product: Portion | None = None
    reactants: tuple[Portion, ...] = ()
    target: str = ""
    precursors: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def checks(self) -> dict[str, Verdict]:
        """The verdict of each chemistry check, by its name."""
        return {name: verdict for name, verdict in self.verdicts.items() if name != READABLE}

    @property
    def faults(self) -> dict[str, str]:
        return {name: v.reason for name, v in self.verdicts.items() if not v.passed}

    def results(self) -> dict[str, Any]:
        """The same for JSON."""
        amounts = ("molar_mass", "moles", "grams")
        return {
            "format_version": VERIFICATION_VERSION,
            "target": self.target,
            "precursors": list(self.precursors),
            "passed": self.passed,
            "checks": {name: verdict._asdict() for name, verdict in self.checks.items()},
            "equation": self.equation and str(self.equation),
            "product": self.product and {key: getattr(self.product, key) for key in amounts},
            "reactants": [portion._asdict() for portion in self.reactants],
            "warning": self.warning,
        }


class Verifier:
    """Checks recipes. `also_volatile` names further elements that may leave, such as Cl."""

    def __init__(self, read: Callable[[str], Formula], also_volatile: Iterable[str] = ()) -> None:
        self._read = read
        self._volatile = VOLATILE_ELEMENTS.union(also_volatile)
        if unknown := sorted(map(repr, self._volatile - SYMBOLS)):
            raise InputError(f"volatile: {unknown[0]} is not an element symbol")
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

    def verify(
        self, target: str | Formula, precursors: Sequence[str | Formula], batch: Batch = _ONE_GRAM
    ) -> Verification:
        written: dict[str, Any] = {"target": str(target), "precursors": tuple(map(str, precursors))}
        reading, formulas, faults = self._read_recipe(target, precursors)
        verdicts = {READABLE: Verdict(not faults, "; ".join(faults) or "every formula is read")}
        if reading is None:
            if formulas:
                verdicts[Charge.name] = Charge().verdict(frozenset(formulas), None)
            return Verification(verdicts, **written)

        # The source of a dopant without an amount is neither foreign, nor can it be weighed.
        dopants = reading.left_out_elements
        unweighed = [each for each in formulas if supplies(each) and supplies(each) <= dopants]
        weighed = [each for each in formulas if each not in unweighed]
        for check in self._checks:
            judged = frozenset(weighed if check.needs_target else formulas)
            verdicts[check.name] = check.verdict(judged, reading.formula)
        if reading.remarks:
            verdicts |= _excused(reading, verdicts, weighed)
        warning = "; ".join(_doubts(reading, unweighed)) or None

        equation = None
        if reading.has_amounts:
            equation = balance(weighed, reading.formula, self._volatile)
            # The check allows the solver's tolerance, while an equation must be exact.
            if equation is None and verdicts[Balanced.name].passed:
                verdicts[Balanced.name] = Verdict(False, NO_PROPORTIONS)
        product, reactants = weigh(equation, batch) if equation else (None, ())
        return Verification(verdicts, equation, warning, product, reactants, **written)

    def _read_recipe(
        self, target: str | Formula, precursors: Sequence[str | Formula]
    ) -> tuple[TargetReading | None, list[Formula], list[str]]:
        """The target if all was read, the precursors that were, and what stood in the way."""
        reading, formulas, faults = None, {}, []
        try:
            is_read = isinstance(target, Formula)
            reading = TargetReading(target) if is_read else read_target(target, self._read)  # type: ignore[arg-type]
        except FormulaError as error:
            faults.append(f"target: {error}")
        for precursor in precursors[: 4 * MAX_SET_SIZE]:
            try:
                formula = precursor if isinstance(precursor, Formula) else self._read(precursor)
                formulas[formula] = True
            except FormulaError as error:
                faults.append(f"precursor: {error}")
        if not precursors:
            faults.append("no precursor is given")
        if len(formulas) > MAX_SET_SIZE or len(precursors) > 4 * MAX_SET_SIZE:
            faults.append(f"more than {MAX_SET_SIZE} precursors")
        return None if faults else reading, list(formulas), faults


def _excused(
    reading: TargetReading, verdicts: dict[str, Verdict], precursors: list[Formula]
) -> dict[str, Verdict]:
    """The verdicts that only the target's shortened formula would fail."""
    excused = {}
    if not reading.has_amounts and verdicts[Balanced.name].reason == NO_PROPORTIONS:
        excused[Balanced.name] = Verdict(True, "not judged, since the target's amounts are open")
    # TiO2 is a fair precursor of TiO2-x, and of TiO2:Eu.
    if not verdicts[NonDegenerate.name].passed and not NonDegenerate().heap(precursors):
        excused[NonDegenerate.name] = Verdict(True, "the target differs from its precursor")
    return excused


def _doubts(reading: TargetReading, unweighed: list[Formula]) -> list[str]:
    doubts = []
    if reading.remarks:
        read_as = f" as {reading.formula}" if reading.has_amounts else " by its elements alone"
        doubts.append(f"the target is read{read_as}: {'; '.join(reading.remarks)}")
    if unweighed:
        doubts.append(f"{', '.join(map(str, unweighed))} is not weighed")
    if not reading.has_amounts:
        doubts.append("state the amounts to get an equation and masses")
    elif not reading.is_open and not can_be_neutral(reading.formula):
        doubts.append(f"the target {charge_fault(reading.formula)}")
    if reading.formula.unknown_water:
        doubts.append("the target's mass leaves out its unknown water")
    return doubts
