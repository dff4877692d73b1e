"""Checks of one precursor set against its target."""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import AfterValidator, NonNegativeInt

from ..chemistry.charge import can_be_neutral, charge_fault
from ..chemistry.elements import SYMBOLS
from ..chemistry.equation import balance_fault
from ..chemistry.formula import Formula
from ..chemistry.oxidation_states import reported_states
from ..chemistry.proportions import NO_PROPORTIONS, load_solver
from ..chemistry.rounding import unrounded
from ..chemistry.sources import (
    AMBIENT_ELEMENTS,
    VOLATILE_ELEMENTS,
    foreign_elements,
    holds_target,
    missing_elements,
    supplies,
)
from .attempt import Attempt
from .base import Check, Synthesis, Verdict
from .traits import holds_invention

_ADDITIVES = "gases, solvents or fuels"


def _element_symbol(symbol: str) -> str:
    if symbol not in SYMBOLS:
        raise ValueError(f"{symbol!r} is not an element symbol")
    return symbol


ElementSymbol = Annotated[str, AfterValidator(_element_symbol)]


class Coverage(Check):
    """Every element of the target, the exempt ones aside, occurs in the set."""

    name = "coverage"
    revision = 4
    in_verify = True
    needs_target = True

    exempt: frozenset[ElementSymbol] = AMBIENT_ELEMENTS
    # As a term: the share of the sets that pass, or 1/rank of the first that does and holds
    # no invented compound: BaUPuTi covers BaTiO3.
    pay: Literal["share", "first"] = "share"

    def __call__(self, attempt: Attempt) -> float:
        if self.pay == "share":
            return super().__call__(attempt)
        for place, candidate in enumerate(attempt.candidates, start=1):
            if self.passes(candidate, attempt) and not holds_invention(
                candidate.formulas or (), attempt.material, attempt.references
            ):
                return 1 / place
        return 0.0

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if missing := missing_elements(precursors, given(target), self.exempt):
            return Verdict(False, f"no source of {', '.join(missing)}")
        return Verdict(True, "every element has a source")


def given(target: Formula | None) -> Formula:
    """The target of a check that sets `needs_target`."""
    if target is None:
        raise ValueError("this check needs a target")
    return target


class ForeignElements(Check):
    """The set brings no non-volatile element that the target lacks."""

    name = "foreign_elements"
    revision = 2
    in_verify = True
    needs_target = True

    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if foreign := foreign_elements(precursors, given(target), self.volatile):
            return Verdict(False, f"{', '.join(foreign)} would stay in the product")
        return Verdict(True, "every other element can leave as a gas")

    def verify(self, synthesis: Synthesis) -> Verdict:
        volatile = self.volatile.union(synthesis.route.volatile)
        # The source of an unstated dopant only stands among the by-products.
        unweighed = synthesis.precursors.difference(synthesis.weighed)
        by_products = synthesis.equation.by_products if synthesis.equation else {}
        formed = [each for each in by_products if each not in unweighed]
        foreign = {*foreign_elements(synthesis.sources, synthesis.target.material, volatile)}
        if foreign and synthesis.equation and foreign <= synthesis.equation.target.elements.keys():
            return Verdict(True, f"a dopant's source leaves some {', '.join(sorted(foreign))}")
        if foreign and not foreign.difference(*(each.elements for each in formed)):
            carriers = [str(each) for each in formed if foreign & each.elements.keys()]
            return Verdict(True, f"the other elements leave as {' and '.join(carriers)}")
        own = self if volatile == self.volatile else self.model_copy(update={"volatile": volatile})
        return own.verdict(synthesis.sources, synthesis.target.material)


class Charge(Check):
    """Every precursor can be neutral with plausible oxidation states (LiCO3 cannot)."""

    name = "charge"
    in_verify = True

    def model_post_init(self, context: object, /) -> None:
        reported_states()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        faults = sorted(charge_fault(f) for f in precursors if not can_be_neutral(f))
        return Verdict(not faults, "; ".join(faults) or "every precursor can be neutral")


class Balanced(Check):
    """Some amounts of all the precursors give the target, with only gases leaving."""

    name = "balanced"
    revision = 3
    in_verify = True
    needs_target = True

    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    def model_post_init(self, context: object, /) -> None:
        load_solver()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        fault = balance_fault(precursors, given(target), self.volatile)
        if fault == NO_PROPORTIONS:
            meant = unrounded(precursors, given(target))
            if any(not balance_fault(precursors, each, self.volatile) for each in meant):
                fault = None
        return Verdict(fault is None, fault or "a reaction balances")

    def verify(self, synthesis: Synthesis) -> Verdict:
        if synthesis.target.has_amounts:
            return Verdict(synthesis.fault is None, synthesis.fault or "a reaction balances")
        own = self.model_copy(update={"volatile": self.volatile.union(synthesis.route.volatile)})
        verdict = own.verdict(synthesis.reacting, synthesis.target.formula)
        if verdict.reason == NO_PROPORTIONS:
            return Verdict(True, "not judged, since the target's amounts are open")
        return verdict


class NonDegenerate(Check):
    """The set holds neither the target itself nor a heap of redundant precursors."""

    name = "non_degenerate"
    revision = 2
    in_verify = True
    needs_target = True

    # Precursors beyond one for each non-volatile element, as in Fe + Fe2O3.
    spare_sources: NonNegativeInt = 1
    # Precursors made of volatile elements alone: gases, solvents and fuels.
    additives: NonNegativeInt = 3

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if holds_target(precursors, given(target)):
            return Verdict(False, "the target is its own precursor")
        if heap := self.heap(precursors):
            return Verdict(False, heap)
        return Verdict(True, "neither the target itself nor a heap of precursors")

    def verify(self, synthesis: Synthesis) -> Verdict:
        reacting, target, equation = synthesis.reacting, synthesis.target, synthesis.equation
        if (verdict := self.verdict(reacting, target.formula)).passed:
            return verdict
        # TiO2 is a fair precursor of TiO2-x, and of TiO2:Eu.
        if (target.losses or target.doped) and not self.heap(reacting):
            return Verdict(True, "the target differs from its precursor")
        if equation and (formed := equation.washed_out - equation.reactants.keys()):
            # A base that only takes up the spare ions is no second source of anything.
            ions = {symbol for salt in formed for symbol in salt.elements}
            sources = (each for each in reacting if not supplies(each) or supplies(each) - ions)
            verdict = self.verdict(frozenset(sources), target.formula)
        if not verdict.passed and verdict.reason.endswith(_ADDITIVES):
            return Verdict(False, f"{verdict.reason}; write `(solvent)` after each that is one")
        return verdict

    def heap(self, precursors: Collection[Formula]) -> str | None:
        """What makes the set a heap, if it is one."""
        supplied = [supplies(precursor) for precursor in precursors]
        sources = sum(map(bool, supplied))
        elements = len(frozenset().union(*supplied))
        if self.is_heap(sources, elements, 0):
            return f"{sources} precursors for {elements} element{'s' * (elements > 1)}"
        if self.is_heap(0, 0, len(supplied) - sources):
            return f"{len(supplied) - sources} {_ADDITIVES}"
        return None

    def is_heap(self, sources: int, elements: int, additives: int) -> bool:
        """Whether that is too many sources for so many elements, or too many additives."""
        return sources > elements + self.spare_sources or additives > self.additives
