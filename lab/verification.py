"""Every check on one recipe as a person wrote it, with the equation and the masses to weigh."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, cast

from ..chemistry.atmosphere import needed_atmosphere
from ..chemistry.by_products import OXYGEN
from ..chemistry.charge import can_be_neutral, charge_fault
from ..chemistry.elements import SYMBOLS
from ..chemistry.energetics import ReactionEnergy
from ..chemistry.equation import Equation, UnbalancedError
from ..chemistry.formula import Doped, Formula, FormulaError
from ..chemistry.sources import VOLATILE_ELEMENTS, supplies
from ..chemistry.weighing import Batch, Portion, Reagent, Reagents, weigh
from ..errors import InputError, PluginError
from ..files.versions import VERIFICATION_VERSION
from ..parsers.formula_reader import FormulaReader
from ..parsers.formulas.nominal import to_weigh
from ..parsers.formulas.targets import TargetReading
from ..parsers.limits import MAX_SET_SIZE
from ..rewards.base import Check, Synthesis, Verdict
from ..rewards.thermodynamics import Thermodynamics
from ..scoring.scorer import Scorer
from .bench import Bench
from .dopants import change_note, solve_doped, without_open_sources
from .reagent_labels import read_reagent
from .remedies import remedy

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
            "wash_out": self.equation.names_of(self.equation.washed_out) if self.equation else [],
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
    """Checks syntheses. `also_volatile` names further elements that may leave, such as Cl."""

    def __init__(
        self,
        reader: FormulaReader,
        checks: Iterable[Check],
        also_volatile: Iterable[str] = (),
        bench: Bench | None = None,
    ) -> None:
        self._reader = reader
        self._read_text = lru_cache(maxsize=4096)(lambda text: read_reagent(text, reader))
        self._checks = tuple(checks)
        # A config's own volatile elements hold for the equation too.
        configured = (each for check in self._checks for each in getattr(check, "volatile", ()))
        self._volatile = VOLATILE_ELEMENTS.union(also_volatile, configured)
        if unknown := sorted(map(repr, self._volatile - SYMBOLS)):
            raise InputError(f"volatile: {unknown[0]} is not an element symbol")
        self.bench = bench or Bench()
        # The last gives the energies that are shown.
        self.thermodynamics = next(
            (each for each in reversed(self._checks) if isinstance(each, Thermodynamics)), None
        )

    @property
    def names(self) -> list[str]:
        return [READABLE, *dict.fromkeys(check.name for check in self._checks)]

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
            for check in self._checks:
                if reagents and not check.needs_target:
                    _judge(verdicts, check, check.verdict, frozenset(reagents), None)
            return result

        reading = to_weigh(reading, reagents)
        synthesis = self._synthesis(reading, reagents)
        for check in self._checks:
            _judge(verdicts, check, check.verify, synthesis)
        equation = synthesis.equation
        doubts = _target_notes(reading) + _weighing_notes(equation, reagents)
        if equation and equation.target != reading.formula:
            doubts.append(change_note(equation, reading.formula))
        doubts += _atmosphere_notes(synthesis)
        doubts += [note for check in self._checks for note in _notes_of(check, synthesis)]
        unsafe = [
            c.name for c in self._checks if c.withholds_masses and not verdicts[c.name].passed
        ]
        doubts += [f"no masses are given, since the set fails {name}" for name in unsafe]
        product, reactants = (
            weigh(equation, batch, reagents) if equation and not unsafe else (None, ())
        )
        return replace(
            result,
            equation=equation,
            warning="; ".join(doubts) or None,
            product=product,
            reactants=reactants,
            energy=self.thermodynamics.energy(synthesis) if self.thermodynamics else None,
        )

    def _synthesis(self, reading: TargetReading, reagents: dict[Formula, Reagent]) -> Synthesis:
        route = self.bench.route(reagents, reading.formula, self._volatile)
        weighed = without_open_sources(reagents, reading)
        aside = {*route.fluxes, *route.solvents, *route.mineralisers}
        aside.update(
            f for f in route.reductants if supplies(f).isdisjoint(reading.formula.elements)
        )
        reacting = frozenset(weighed) - aside
        equation = fault = None
        if reading.has_amounts:
            try:
                equation = solve_doped(reagents, reading, route)
            except UnbalancedError as error:
                fault = "; ".join(filter(None, (str(error), remedy(reagents, reading, route))))
        return Synthesis(reading, frozenset(reagents), reacting, weighed, route, equation, fault)

    def _read_reagent(self, precursor: str | Formula) -> tuple[Formula, Reagent]:
        # Only text is kept, since equal formulas may be spelt differently.
        if not isinstance(precursor, str):
            return read_reagent(precursor, self._reader)
        return self._read_text(precursor)

    def _read_recipe(
        self, target: str | Formula, precursors: Sequence[str | Formula]
    ) -> tuple[TargetReading | None, list[tuple[Formula, Reagent]], list[str]]:
        """The target if all was read, the precursors that were, and what stood in the way."""
        reading, labelled, faults = None, [], []
        try:
            reading = reading_of(target, self._reader, quiet=True)
        except FormulaError as error:
            faults.append(f"target: {error}")
        for precursor in precursors[: 4 * MAX_SET_SIZE]:
            try:
                labelled.append(self._read_reagent(precursor))
            except FormulaError as error:
                faults.append(f"precursor: {error}")
        if not precursors:
            faults.append("no precursor is given")
        if len(dict(labelled)) > MAX_SET_SIZE or len(precursors) > 4 * MAX_SET_SIZE:
            faults.append(f"more than {MAX_SET_SIZE} precursors")
        return None if faults else reading, labelled, faults


def reading_of(target: str | Formula, reader: FormulaReader, *, quiet: bool) -> TargetReading:
    """A doped formula is read from its text, which says how its dopants' amounts are meant."""
    if isinstance(target, Doped):
        target = str(target)
    if isinstance(target, Formula):
        return TargetReading(target)
    return reader.read_target(target, quiet=quiet)


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 9)


def checks_of(scorer: Scorer, thermo: bool = False, energies: Any = None) -> list[Check]:
    """Those that `verify` runs: each that asks to be run, and each that the config names."""
    registry, checks = scorer.registry, dict[str, list[Check]]()
    for name, kind in registry.rewards.classes.items():
        if issubclass(kind, Check):
            is_given = registry.rewards.origins[name] not in registry.installed
            is_ready = not any(option.is_required() for option in kind.model_fields.values())
            if is_ready and (is_given if kind.in_verify is None else kind.in_verify):
                checks[name] = [cast(Check, registry.rewards.build(name, {}))]
    named = [each for each in scorer.components if isinstance(each, Check)]
    checks |= {one.name: [each for each in named if each.name == one.name] for one in named}
    if energies or (thermo and not any(isinstance(each, Thermodynamics) for each in named)):
        built = registry.rewards.build(
            Thermodynamics.name, {"energies": energies} if energies else {}
        )
        checks[built.name] = [cast(Check, built)]
    return [each for alike in checks.values() for each in alike]


def _judge(
    verdicts: dict[str, Verdict], check: Check, judge: Callable[..., Verdict], *arguments: object
) -> None:
    """A check that is named twice, with other options, passes only if both do."""
    with _blaming(check):
        passed, reason = judge(*arguments)
    if check.name not in verdicts or verdicts[check.name].passed:
        verdicts[check.name] = Verdict(bool(passed), str(reason))


def _notes_of(check: Check, synthesis: Synthesis) -> list[str]:
    with _blaming(check):
        # From the class, since an option may have the same name.
        notes = type(check).notes(check, synthesis) or ()
        return [notes] if isinstance(notes, str) else [*map(str, notes)]


@contextmanager
def _blaming(check: Check) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise PluginError(f"the check {check.name!r} failed: {error!r}") from error


def _target_notes(reading: TargetReading) -> list[str]:
    doubts = []
    if reading.remarks:
        read_as = f" as {reading.formula}" if reading.has_amounts else " by its elements alone"
        doubts.append(f"the target is read{read_as}: {'; '.join(reading.remarks)}")
    if not reading.has_amounts:
        doubts.append("state the amounts to get an equation and masses")
    elif not reading.is_open and not can_be_neutral(reading.formula):
        doubts.append(f"the target {charge_fault(reading.formula)}")
    if reading.formula.unknown_water:
        doubts.append("the target's mass leaves out its unknown water")
    return doubts


def _atmosphere_notes(synthesis: Synthesis) -> list[str]:
    target = synthesis.target
    sources = synthesis.sources.union(synthesis.route.reductants)
    if not (target.has_amounts or target.doped):
        return []
    takes_up_oxygen = synthesis.equation is not None and OXYGEN in synthesis.equation.reactants
    needed = needed_atmosphere(sources, target.material, target.dopants, takes_up_oxygen)
    if needed is None or (needed.kind == "inert" and synthesis.route.inert):
        return []
    return [needed.note] if needed.note else []


def _weighing_notes(equation: Equation | None, reagents: Reagents) -> list[str]:
    if equation is None:
        return []
    doubts = []
    if names := equation.names_of(equation.placeholders):
        doubts.append(f"the amount of {' and '.join(names)} is a placeholder")
    if names := equation.names_of(equation.washed_out):
        doubts.append(f"wash out {' and '.join(names)}")
    for formula, reagent in reagents.items():
        if formula in equation.reactants:
            doubts += [f"{formula}: {doubt}" for doubt in reagent.doubts()]
        elif reagent != Reagent():
            doubts.append(f"{formula} takes no part in the equation, and is not weighed")
    return doubts
