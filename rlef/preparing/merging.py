"""The paper's filter, and the merging of a target's recipes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from ...chemistry.conditions import Conditions
from ...chemistry.formula import Formula, FormulaError
from ...chemistry.sources import missing_elements
from ...parsers.formulas.targets import TargetReading, read_precursor, read_target
from ...parsers.limits import MAX_SET_SIZE
from ...scoring.references import Reference
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.recipes import RawRecipe
from ..dataset.examples import Example
from ..dataset.splits import composition_key, system_of, systems_of

DROP_REASONS = (
    "unreadable_target",
    "no_precursors",
    "unreadable_precursor",
    "too_many_precursors",
    "element_not_covered",
)


@dataclass(frozen=True)
class Drop:
    reason: str
    detail: str


@dataclass(frozen=True)
class Entry:
    """A recipe that passed the filter."""

    text: str
    reading: TargetReading
    spelling: str
    precursors: tuple[Formula, ...]
    doi: str
    succeeded: bool = True
    yield_fraction: float | None = None
    conditions: Conditions | None = None

    @property
    def system(self) -> str:
        return system_of(self.reading.material)

    @cached_property
    def systems(self) -> frozenset[str]:
        return systems_of(self.reading)

    @cached_property
    def composition(self) -> str:
        return composition_key(self.reading.material)


# A formula, and whether its amounts were stated: TiOx is not TiO.
_Target = tuple[Formula, bool]


@dataclass
class _Reports:
    count: int = 0
    # By their small letters, since case makes no other DOI.
    dois: dict[str, str] = field(default_factory=dict)
    # One paper counts once for the same findings, however often it repeats them.
    findings: dict[object, Entry] = field(default_factory=dict)


class RecipeBook:
    """Recipes by target. What it gives back doesn't depend on the order they were added in."""

    def __init__(self, scorer: Scorer | None = None, keep_open: bool = False) -> None:
        self._read = (scorer or default_scorer()).normalize
        self._keep_open = keep_open
        self._target = cache(self._read_target)
        self._recipes: dict[_Target, defaultdict[frozenset[Formula], _Reports]] = {}
        self._target_spellings: defaultdict[_Target, Counter[str]] = defaultdict(Counter)
        self._precursor_spellings: defaultdict[Formula, Counter[str]] = defaultdict(Counter)

    def add(self, recipe: RawRecipe) -> Drop | None:
        """Keep the recipe, or say why not."""
        found = self.read(recipe)
        if isinstance(found, Drop):
            return found
        self.enter(found)
        return None

    def read(self, recipe: RawRecipe) -> Entry | Drop:
        target = self._target(recipe.target)
        if isinstance(target, Drop):
            return target
        reading, spelling = target
        if not recipe.precursors:
            return Drop("no_precursors", "no precursor is given")
        try:
            written = [read_precursor(text, self._read) for text in recipe.precursors]
        except FormulaError as error:
            return Drop("unreadable_precursor", str(error))
        precursors = frozenset(written)
        if len(precursors) > MAX_SET_SIZE:
            return Drop("too_many_precursors", f"more than {MAX_SET_SIZE} precursors")
        if missing := missing_elements(precursors, reading.material):
            return Drop("element_not_covered", f"no source of {', '.join(missing)}")
        findings = recipe.succeeded, recipe.yield_fraction, recipe.conditions
        return Entry(recipe.target, reading, spelling, tuple(written), recipe.doi, *findings)

    def _read_target(self, text: str) -> tuple[TargetReading, str] | Drop:
        try:
            reading = read_target(text, self._read)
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
                if not reading.doped or read_target(plain, self._read).doped == reading.doped:
                    return plain
        return text

    def enter(self, entry: Entry) -> None:
        target = entry.reading.material, entry.reading.has_amounts
        self._target_spellings[target][entry.spelling] += 1
        for precursor in entry.precursors:
            self._precursor_spellings[precursor][str(precursor)] += 1
        recipes = self._recipes.setdefault(target, defaultdict(_Reports))
        reports = recipes[frozenset(entry.precursors)]
        paper = entry.doi.lower()
        if entry.succeeded:
            reports.count += 1
            if paper:
                reports.dois[paper] = min(entry.doi, reports.dois.get(paper, entry.doi))
        findings = entry.succeeded, entry.yield_fraction, entry.conditions
        if findings != (True, None, None):
            reports.findings[paper or len(reports.findings), findings] = entry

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
                    "success" if entry.succeeded else "failed",
                    entry.yield_fraction,
                    entry.conditions,
                )
                for precursors, reports in recipes.items()
                for entry in reports.findings.values()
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
