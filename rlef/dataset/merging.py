"""The paper's filter, and the merging of a target's recipes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from ...chemistry.formula import Formula, FormulaError
from ...chemistry.sources import missing_elements
from ...parsers.formula_reader import FormulaReader
from ...parsers.formulas.targets import TargetReading
from ...parsers.limits import MAX_SET_SIZE
from ...rewards.trials import UNSTATED, Trial
from ...scoring.references import Reference
from ...tables.recipes import RawRecipe
from .examples import Example
from .splits import composition_key, system_of, systems_of

DROP_REASONS = (
    "unreadable_target",
    "no_precursors",
    "unreadable_precursor",
    "too_many_precursors",
    "element_not_covered",
)


# A formula, and whether its amounts were stated: TiOx is not TiO.
_TargetKey = tuple[Formula, bool]
_PLAIN_SUCCESS = Trial(True, None, UNSTATED)


@dataclass(frozen=True)
class Drop:
    """Why a row is left out: one of a few reasons, and the cause in words."""

    reason: str
    detail: str


@dataclass(frozen=True)
class ReadRecipe:
    """A recipe that passed the filter."""

    text: str
    reading: TargetReading
    spelling: str
    precursors: tuple[Formula, ...]
    doi: str
    trial: Trial

    @property
    def system(self) -> str:
        return system_of(self.reading.material)

    @cached_property
    def systems(self) -> frozenset[str]:
        return systems_of(self.reading)

    @cached_property
    def composition(self) -> str:
        return composition_key(self.reading.material)


@dataclass
class _Reports:
    count: int = 0
    # By their small letters, since case makes no other DOI.
    dois: dict[str, str] = field(default_factory=dict)
    # One paper counts once for the same trial, however often it repeats it.
    trials: dict[object, Trial] = field(default_factory=dict)


class RecipeBook:
    """Recipes by target. What it gives back doesn't depend on the order they were added in."""

    def __init__(self, reader: FormulaReader, keep_open: bool = False) -> None:
        self._reader = reader
        self._keep_open = keep_open
        self._target = cache(self._read_target)
        self._recipes: dict[_TargetKey, defaultdict[frozenset[Formula], _Reports]] = {}
        self._target_spellings: defaultdict[_TargetKey, Counter[str]] = defaultdict(Counter)
        self._precursor_spellings: defaultdict[Formula, Counter[str]] = defaultdict(Counter)

    def add(self, recipe: RawRecipe) -> None:
        """Keep the recipe, if it passes the filter."""
        if isinstance(found := self.read(recipe), ReadRecipe):
            self.enter(found)

    def read(self, recipe: RawRecipe) -> ReadRecipe | Drop:
        """Apply the filter, and keep nothing yet."""
        target = self._target(recipe.target)
        if isinstance(target, Drop):
            return target
        reading, spelling = target
        if not recipe.precursors:
            return Drop("no_precursors", "no precursor is given")
        try:
            written = [self._reader.read_mined(text) for text in recipe.precursors]
        except FormulaError as error:
            return Drop("unreadable_precursor", str(error))
        precursors = frozenset(written)
        if len(precursors) > MAX_SET_SIZE:
            return Drop("too_many_precursors", f"more than {MAX_SET_SIZE} precursors")
        if missing := missing_elements(precursors, reading.material):
            return Drop("element_not_covered", f"no source of {', '.join(missing)}")
        trial = Trial(recipe.succeeded, recipe.yield_fraction, recipe.conditions or UNSTATED)
        return ReadRecipe(recipe.target, reading, spelling, tuple(written), recipe.doi, trial)

    def _read_target(self, text: str) -> tuple[TargetReading, str] | Drop:
        try:
            reading = self._reader.read_target(text, quiet=True)
            if not self._keep_open:
                reading.definite()
        except FormulaError as error:
            return Drop("unreadable_target", str(error))
        return reading, self._spelling(text, reading)

    def _spelling(self, text: str, reading: TargetReading) -> str:
        """An open target stays as written, since its formula says more than the text did."""
        if not reading.is_open:
            plain = str(reading.material)
            with suppress(FormulaError):
                if (
                    not reading.doped
                    or self._reader.read_target(plain, quiet=True).doped == reading.doped
                ):
                    return plain
        return text

    def enter(self, recipe: ReadRecipe) -> None:
        target = recipe.reading.material, recipe.reading.has_amounts
        self._target_spellings[target][recipe.spelling] += 1
        for precursor in recipe.precursors:
            self._precursor_spellings[precursor][str(precursor)] += 1
        recipes = self._recipes.setdefault(target, defaultdict(_Reports))
        reports = recipes[frozenset(recipe.precursors)]
        paper = recipe.doi.lower()
        if recipe.trial.succeeded:
            reports.count += 1
            if paper:
                reports.dois[paper] = min(recipe.doi, reports.dois.get(paper, recipe.doi))
        if recipe.trial != _PLAIN_SUCCESS:
            reports.trials[paper or len(reports.trials), recipe.trial] = recipe.trial

    def examples(self) -> list[Example]:
        """One example a target, ordered by system, each formula in its commonest spelling."""
        names = {each: _commonest(seen) for each, seen in self._precursor_spellings.items()}
        examples = []
        for target, recipes in self._recipes.items():
            ranked = sorted(
                (
                    -reports.count,
                    _in_order(names[each] for each in precursors),
                    _in_order(reports.dois.values()),
                )
                for precursors, reports in recipes.items()
                if reports.count
            )
            experiments = (
                Reference(
                    _in_order(names[each] for each in precursors),
                    "success" if trial.succeeded else "failed",
                    trial.yield_fraction,
                    None if trial.conditions == UNSTATED else trial.conditions,
                )
                for precursors, reports in recipes.items()
                for trial in reports.trials.values()
            )
            example = Example(
                target=_commonest(self._target_spellings[target]),
                references=tuple(reference for _, reference, _ in ranked),
                system=system_of(target[0]),
                counts=tuple(-count for count, _, _ in ranked),
                dois=tuple(dois for _, _, dois in ranked),
                experiments=tuple(sorted(experiments, key=repr)),
            )
            examples.append(example)
        return sorted(examples, key=lambda example: (example.system, example.target))


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda spelling: (-spellings[spelling], spelling))


def _in_order(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(texts))
