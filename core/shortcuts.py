"""The verbs that need no set-up."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from ..chemistry import equation
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..chemistry.weighing import Batch
from ..errors import ConfigError, InputError
from ..files.cells import read_set
from .batch.scoring import ScoredRows, score_all
from .explanation import Explanation, explain_answer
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
) -> Verification:
    """Check a recipe, balance it, and weigh it for one gram of product, or as much as is asked.

    `volatile` names elements that may leave besides C, H, N and O. `scorer` lends its normalizers.
    A failed check is a verdict; a formula that can't be read is an `InputError`.
    """
    symbols = volatile.replace(",", " ").split() if isinstance(volatile, str) else volatile
    verifier = Verifier((scorer or default_scorer()).normalize, symbols)
    result = verifier.verify(target, _entries(precursors), Batch(grams, moles))
    if READABLE in result.faults:
        raise InputError(result.faults[READABLE])
    return result


def balance(
    precursors: Precursors, target: str | Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> equation.Equation | None:
    """The equation for one mole of the target, or None if there is none."""
    if not isinstance(target, Formula):
        reading = default_scorer().read_target(target)
        if not reading.has_amounts:
            raise FormulaError(f"can't balance {target!r}: {'; '.join(reading.remarks)}")
        target = reading.formula
    formulas = [e if isinstance(e, Formula) else normalize(e) for e in _entries(precursors)]
    return equation.balance(formulas, target, volatile)


def _entries(precursors: Precursors) -> list[str | Formula]:
    return [*(read_set(precursors) if isinstance(precursors, str) else precursors)]
