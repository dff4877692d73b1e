"""The verbs that need no set-up."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, cast

from ..chemistry.equation import Equation, UnbalancedError, solve
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..chemistry.weighing import Batch, Reagent
from ..errors import ConfigError, InputError
from ..files.cells import read_set
from ..parsers.reagent_labels import read_reagent
from ..rewards.checks.thermodynamics import Thermodynamics
from .batch.scoring import ScoredRows, score_all
from .bench import Figures, read_bench
from .explanation import Explanation, explain_answer
from .notices import logger
from .registry import Registry
from .row_sources import RowSource
from .scorer import AnyReferences, Completion, Score, Scorer
from .table_reader import TableReader
from .verification import READABLE, Verification, Verifier

# A set as a list, or as text such as "BaCO3 + TiO2".
Precursors = str | Iterable[str | Formula]


@lru_cache(maxsize=16)
def _preset_scorer(preset: str) -> Scorer:
    return Scorer(preset=preset)


def default_scorer() -> Scorer:
    """What reads formulas for a caller who brings no scorer of their own."""
    return _preset_scorer("paper")


def _scorer(preset: str | Scorer) -> Scorer:
    if not isinstance(preset, str | Scorer):
        raise ConfigError(f"preset is a name, not {preset!r:.80}. Give a config to `Scorer`")
    return _preset_scorer(preset) if isinstance(preset, str) else preset


def normalize(text: str) -> Formula:
    """Read a precursor's formula or name. Raises `FormulaError`, with the cause, to refuse it."""
    return default_scorer().normalize(text)


def score(
    completion: Completion,
    references: AnyReferences,
    target: str | None = None,
    preset: str | Scorer = "paper",
) -> Score:
    """Score a model's reply against the literature's precursor sets. See `Scorer` for options."""
    return _scorer(preset).score(completion, references, target)


def score_rows(
    rows: RowSource,
    preset: str | Scorer = "paper",
    *,
    table: TableReader | None = None,
    workers: int = 1,
) -> ScoredRows:
    """Score a file, a DataFrame or a list of rows, each with its references and its answer."""
    return score_all(rows, _scorer(preset), table or TableReader(), workers)


def explain(
    completion: Completion,
    references: AnyReferences,
    target: str | None = None,
    preset: str | Scorer = "paper",
) -> Explanation:
    """The score, with what was read from each set and why it did or did not match."""
    scorer = _scorer(preset)
    row = completion, references, target
    return explain_answer(scorer, scorer.score(*row), scorer.attempt(*row))


def verify(
    target: str | Formula,
    precursors: Precursors,
    *,
    grams: float | None = None,
    moles: float | None = None,
    volatile: Iterable[str] = (),
    scorer: Scorer | None = None,
    purity: Figures | None = None,
    excess: Figures | None = None,
    ratio: Figures | None = None,
    flux: Precursors = (),
    inert: bool = False,
    thermo: bool = False,
    energies: Any = None,
) -> Verification:
    """Check a recipe, balance it, and weigh it for one gram of product, or as much as is asked.

    `volatile` names elements that may leave besides C, H, N and O. `scorer` lends its normalizers.
    `purity` and `excess` map precursors to percentages, and `ratio` maps a fuel or a `flux` to its
    moles for one of the target. `thermo` adds the check `thermodynamics`, whose `energies` may be
    named. A failed check is a verdict; a formula that can't be read is an `InputError`.
    """
    scorer = scorer or default_scorer()
    symbols = volatile.replace(",", " ").split() if isinstance(volatile, str) else volatile
    bench = read_bench(scorer.normalize, purity, excess, ratio, _entries(flux), inert=inert)
    check = thermodynamics_check(scorer, energies) if thermo or energies else None
    verifier = Verifier(scorer.normalize, symbols, bench, check)
    return verify_one(verifier, target, _entries(precursors), Batch(grams, moles))


def verify_one(
    verifier: Verifier, target: str | Formula, precursors: list[str | Formula], batch: Batch
) -> Verification:
    """A flux that is named need not be listed too; any other option must name a precursor."""
    result = verifier.verify(target, precursors, batch)
    if READABLE in result.faults:
        raise InputError(result.faults[READABLE])
    if unlisted := [each for each in verifier.bench.fluxes if each not in result.reagents]:
        result = verifier.verify(target, [*precursors, *unlisted], batch)
    verifier.bench.refuse_unused(result.reagents)
    return result


def thermodynamics_check(scorer: Scorer, energies: Any = None) -> Thermodynamics:
    """With `energies` as a config gives them: names, of the scorer's plugins too, or files."""
    options = {"energies": energies} if energies else {}
    check = Registry(scorer.config.plugins).rewards.build("thermodynamics", options)
    return cast(Thermodynamics, check)


def balance(
    precursors: Precursors,
    target: str | Formula,
    volatile: Collection[str] = VOLATILE_ELEMENTS,
    *,
    ratio: Figures | None = None,
    flux: Precursors = (),
    inert: bool = False,
) -> Equation | None:
    """The equation for one mole of the target, or None if there is none. See `verify`."""
    if not isinstance(target, Formula):
        reading = default_scorer().read_target(target)
        if not reading.has_amounts:
            raise FormulaError(f"can't balance {target!r}: {'; '.join(reading.remarks)}")
        if reading.doped:
            logger.warning("The target %s: %s.", target, "; ".join(reading.remarks))
        target = reading.formula
    bench = read_bench(normalize, None, None, ratio, _entries(flux), inert=inert)
    labelled = [read_reagent(entry, normalize) for entry in _entries(precursors)]
    reagents = bench.reagents([*labelled, *((each, Reagent()) for each in bench.fluxes)])
    bench.refuse_unused(reagents)
    if any(each.excess or each.purity or each.doubts() for each in reagents.values()):
        logger.warning("An equation holds no purity or excess. `verify` applies them to the grams.")
    try:
        return solve(list(reagents), target, bench.route(reagents, target, volatile))
    except UnbalancedError:
        return None


def _entries(precursors: Precursors) -> list[str | Formula]:
    return [*(read_set(precursors) if isinstance(precursors, str) else precursors)]
