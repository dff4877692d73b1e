"""What a benchmark consists of. To add one, fill these in and list it in catalog.py."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...chemistry.formula import FormulaError
from ...scoring.scorer import Scorer
from ..preparing.releases import Release

# Gives a pinned file's path, fetching the file if need be.
Locate = Callable[[Release], Path]
Sets = Sequence[Sequence[str]]


class ReportedRecipe(NamedTuple):
    """One recipe for one target, as the authors' files spell them."""

    target: str
    precursors: tuple[str, ...]
    doi: str = ""


@dataclass(frozen=True)
class Published:
    """A published model: its Top-K in percent, or where they can be fetched, its predictions."""

    name: str
    source: str
    figures: Mapping[int, float]
    # The sets for each of the questions of `fold`, in their order.
    predictions: Callable[[Locate], Sequence[Sets]] | None = None
    fold: int = 1


@dataclass(frozen=True)
class Benchmark:
    name: str
    credit: str
    # The authors' convention, in words and as a function: equal results of `spell` match.
    matching: str
    spell: Callable[[Sequence[str], Scorer], frozenset[str]]
    # Whether a question is a target, hit by any of its recipes, rather than one row.
    any_recipe: bool
    # The reports of a fold, counted from 1, and a split: train, validation or test.
    reports: Callable[[int, str, Locate, Scorer], Iterable[ReportedRecipe]]
    published: tuple[Published, ...]
    caveats: tuple[str, ...]
    folds: int = 1


def github(repository: str, commit: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}"


def reduced_formulas(precursors: Sequence[str], scorer: Scorer) -> frozenset[str]:
    """Each as pymatgen reduces it, or as written if it can't be read."""
    return frozenset(_reduced(text, scorer) for text in precursors)


@lru_cache(maxsize=8192)
def _reduced(text: str, scorer: Scorer) -> str:
    try:
        formula = scorer.normalize(text)
    except FormulaError:
        return text
    is_definite = formula.elements and not formula.unknown_water
    return str(formula.to_composition().reduced_formula) if is_definite else text
