"""`verify` and `balance`, for a synthesis as a person writes it."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from ..chemistry.equation import Equation, UnbalancedError
from ..chemistry.formula import Formula, FormulaError
from ..chemistry.sources import VOLATILE_ELEMENTS
from ..chemistry.weighing import Batch, Reagent
from ..errors import InputError
from ..files.cells import read_set
from ..notices import logger
from ..parsers.formula_reader import DEFAULT_READER
from ..parsers.formulas.nominal import to_weigh
from ..scoring.scorer import Scorer
from ..scoring.shortcuts import default_scorer
from .bench import Figures, read_bench
from .dopants import change_note, solve_doped
from .reagent_labels import read_reagent
from .verification import READABLE, Verification, Verifier, checks_of, reading_of

# A set as a list, or as text such as "BaCO3 + TiO2".
Precursors = str | Iterable[str | Formula]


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

    `volatile` names elements that may leave besides C, H, N and O. `scorer` lends its normalizers
    and its checks.
    `purity` and `excess` map precursors to percentages, and `ratio` maps a fuel or a `flux` to its
    moles for one of the target. `thermo` adds the check `thermodynamics`, whose `energies` may be
    named. A failed check is a verdict; a formula that can't be read is an `InputError`.
    """
    scorer = scorer or default_scorer()
    symbols = volatile.replace(",", " ").split() if isinstance(volatile, str) else volatile
    bench = read_bench(scorer.reader, purity, excess, ratio, _entries(flux), inert=inert)
    verifier = Verifier(scorer.reader, checks_of(scorer, thermo, energies), symbols, bench)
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
    reading = reading_of(target, DEFAULT_READER, quiet=False)
    bench = read_bench(DEFAULT_READER, None, None, ratio, _entries(flux), inert=inert)
    labelled = [read_reagent(entry, DEFAULT_READER) for entry in _entries(precursors)]
    reagents = bench.reagents([*labelled, *((each, Reagent()) for each in bench.fluxes)])
    bench.refuse_unused(reagents)
    reading = to_weigh(reading, reagents)
    if not reading.has_amounts:
        raise FormulaError(f"can't balance {str(target)!r}: {'; '.join(reading.remarks)}")
    if reading.remarks != reading.losses:
        remarks = "; ".join(reading.remarks)
        logger.warning("The target %s is read as %s: %s.", target, reading.formula, remarks)
    labels = (replace(each, cautions=()) for each in reagents.values())
    if any(each.excess or each.purity or each.doubts() for each in labels):
        logger.warning("An equation holds no purity or excess. `verify` applies them to the grams.")
    try:
        equation = solve_doped(reagents, reading, bench.route(reagents, reading.formula, volatile))
    except UnbalancedError:
        return None
    if equation.target != reading.formula:
        logger.warning("For %s, %s.", target, change_note(equation, reading.formula))
    return equation


def _entries(precursors: Precursors) -> list[str | Formula]:
    return [*(read_set(precursors) if isinstance(precursors, str) else precursors)]
