"""Every check on one recipe as a person wrote it, with the equation and the masses to weigh."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..chemistry.elements import SYMBOLS
from ..chemistry.energetics import ReactionEnergy, unknown_energy
from ..chemistry.equation import Equation, UnbalancedError, solve
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.kinship import supplies
from ..chemistry.reaction import NO_PROPORTIONS
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..chemistry.weighing import Batch, Portion, Reagent, Reagents, weigh
from ..errors import InputError
from ..files.versions import VERIFICATION_VERSION
from ..parsers.formulas.targets import TargetReading, read_target
from ..parsers.limits import MAX_SET_SIZE
from ..parsers.reagent_labels import read_reagent
from ..rewards.base import Verdict
from ..rewards.checks.balanced import Balanced
from ..rewards.checks.charge import Charge
from ..rewards.checks.coverage import Coverage
from ..rewards.checks.degenerate import NonDegenerate
from ..rewards.checks.foreign import ForeignElements
from ..rewards.checks.thermodynamics import Thermodynamics, as_verdict
from .bench import Bench
from .recipe_notes import names_in, target_notes, weighing_notes

READABLE = "readable"
_ONE_GRAM = Batch()


@dataclass(frozen=True)
class Verification:
    """A recipe's verdicts, its equation, and what to weigh."""

    # `readable` and each check. Checks that need what could not be read are left out.
    verdicts: dict[str, Verdict]
    equation: Equation | None = None
    # What to know before weighing. It fails nothing: targets are often nominal compositions.
    warning: str | None = None
    product: Portion | None = None
    reactants: tuple[Portion, ...] = ()
    target: str = ""
    precursors: tuple[str, ...] = ()
    # The precursors that were read, with what their labels and the options say.
    reagents: Reagents = field(default_factory=dict)
    # Only if `thermodynamics` was asked for.
    energy: ReactionEnergy | None = None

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
        results = {
            "format_version": VERIFICATION_VERSION,
            "target": self.target,
            "precursors": list(self.precursors),
            "passed": self.passed,
            "checks": {name: verdict._asdict() for name, verdict in self.checks.items()},
            "equation": self.equation and str(self.equation),
            "product": self.product and {key: getattr(self.product, key) for key in amounts},
            "reactants": self._reactant_results(),
            "wash_out": names_in(self.equation, self.equation.washed_out) if self.equation else [],
            "warning": self.warning,
        }
        return results | ({"thermodynamics": self.energy.results()} if self.energy else {})

    def _reactant_results(self) -> list[dict[str, Any]]:
        if self.equation is None:
            return []
        return [
            portion._asdict()
            | {
                "purity_percent": _percent(self.reagents.get(formula, Reagent()).purity),
                "excess_percent": _percent(self.reagents.get(formula, Reagent()).excess),
                "placeholder": formula in self.equation.placeholders,
            }
            for formula, portion in zip(self.equation.reactants, self.reactants, strict=False)
        ]


class Verifier:
    """Checks recipes. `also_volatile` names further elements that may leave, such as Cl."""

    def __init__(
        self,
        read: Callable[[str], Formula],
        also_volatile: Iterable[str] = (),
        bench: Bench | None = None,
        thermodynamics: Thermodynamics | None = None,
    ) -> None:
        self._read = read
        self._volatile = VOLATILE_ELEMENTS.union(also_volatile)
        if unknown := sorted(map(repr, self._volatile - SYMBOLS)):
            raise InputError(f"volatile: {unknown[0]} is not an element symbol")
        self.bench = bench or Bench()
        self._thermodynamics = thermodynamics
        self._checks = (
            Coverage(),
            ForeignElements(volatile=self._volatile),
            Charge(),
            Balanced(volatile=self._volatile),
            NonDegenerate(),
        )

    @property
    def names(self) -> list[str]:
        checks = (*self._checks, self._thermodynamics)
        return [READABLE, *(check.name for check in checks if check)]

    def verify(
        self, target: str | Formula, precursors: Sequence[str | Formula], batch: Batch = _ONE_GRAM
    ) -> Verification:
        reading, labelled, faults = self._read_recipe(target, precursors)
        verdicts = {READABLE: Verdict(not faults, "; ".join(faults) or "every formula is read")}
        reagents = self.bench.reagents(labelled)
        result = Verification(
            verdicts, target=str(target), precursors=tuple(map(str, precursors)), reagents=reagents
        )
        if reading is None:
            if reagents:
                verdicts[Charge.name] = Charge().verdict(frozenset(reagents), None)
            return result

        route = self.bench.route(reagents, reading.formula, self._volatile)
        # The source of a dopant without an amount is neither foreign, nor can it be weighed.
        dopants = reading.left_out_elements.difference(reading.formula.elements)
        unweighed = [each for each in reagents if supplies(each) & dopants]
        weighed = [each for each in reagents if each not in unweighed]
        reacting = [each for each in weighed if each not in route.fluxes]
        for check in self._checks:
            judged = frozenset(reacting if check.needs_target else reagents)
            verdicts[check.name] = check.verdict(judged, reading.formula)
        if reading.doped:
            everything = frozenset(reacting + unweighed)
            for check in (Coverage(), ForeignElements(volatile=self._volatile)):
                verdicts[check.name] = check.verdict(everything, reading.doped)
        if reading.remarks:
            verdicts |= _excused(reading, verdicts, reacting)

        equation = energy = None
        if reading.has_amounts:
            try:
                equation = solve(weighed, reading.formula, route)
            except UnbalancedError as error:
                verdicts[Balanced.name] = Verdict(False, str(error))
            else:
                verdicts |= _as_metathesis(equation, reacting, verdicts)
        if self._thermodynamics:
            energy = unknown_energy("the target's amounts are open")
            if reading.has_amounts:
                energy = self._thermodynamics.energy(weighed, reading.formula, route)
            verdicts[Thermodynamics.name] = as_verdict(energy)
        doubts = target_notes(reading, unweighed)
        doubts += weighing_notes(equation, {each: reagents[each] for each in weighed})
        product, reactants = weigh(equation, batch, reagents) if equation else (None, ())
        return replace(
            result,
            equation=equation,
            warning="; ".join(doubts) or None,
            product=product,
            reactants=reactants,
            energy=energy,
        )

    def _read_recipe(
        self, target: str | Formula, precursors: Sequence[str | Formula]
    ) -> tuple[TargetReading | None, list[tuple[Formula, Reagent]], list[str]]:
        """The target if all was read, the precursors that were, and what stood in the way."""
        reading, labelled, faults = None, [], []
        try:
            is_read = isinstance(target, Formula)
            reading = TargetReading(target) if is_read else read_target(target, self._read)  # type: ignore[arg-type]
        except FormulaError as error:
            faults.append(f"target: {error}")
        for precursor in precursors[: 4 * MAX_SET_SIZE]:
            try:
                labelled.append(read_reagent(precursor, self._read))
            except FormulaError as error:
                faults.append(f"precursor: {error}")
        if not precursors:
            faults.append("no precursor is given")
        if len(dict(labelled)) > MAX_SET_SIZE or len(precursors) > 4 * MAX_SET_SIZE:
            faults.append(f"more than {MAX_SET_SIZE} precursors")
        return None if faults else reading, labelled, faults


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 9)


def _as_metathesis(
    equation: Equation, precursors: list[Formula], verdicts: dict[str, Verdict]
) -> dict[str, Verdict]:
    """The verdicts that change if a salt takes what is no gas. The rewards' checks allow none."""
    if verdicts[Balanced.name].passed:
        return {}
    salts = " and ".join(names_in(equation, equation.washed_out - equation.reactants.keys()))
    changed = {
        ForeignElements.name: Verdict(True, f"the other elements leave as {salts or 'salt'}"),
        Balanced.name: Verdict(True, "a reaction balances"),
    }
    # A base that only takes up the spare ions is no second source of anything.
    ions = {symbol for salt in equation.washed_out for symbol in salt.elements}
    sources = [each for each in precursors if not supplies(each) or supplies(each) - ions]
    if not verdicts[NonDegenerate.name].passed:
        changed[NonDegenerate.name] = NonDegenerate().verdict(frozenset(sources), equation.target)
    return changed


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
