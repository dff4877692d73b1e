"""Element coverage: can the set supply the target's elements at all?"""

from typing import Annotated, Literal

from pydantic import AfterValidator

from ...chemistry.elements import SYMBOLS
from ...chemistry.formula import Formula
from ...chemistry.sources import AMBIENT_ELEMENTS, missing_elements
from ..attempt import Attempt
from ..base import Check, Verdict
from ..traits import holds_invention


def _element_symbol(symbol: str) -> str:
    if symbol not in SYMBOLS:
        raise ValueError(f"{symbol!r} is not an element symbol")
    return symbol


ElementSymbol = Annotated[str, AfterValidator(_element_symbol)]


class Coverage(Check):
    """Every element of the target, the exempt ones aside, occurs in the set."""

    name = "coverage"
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
                candidate.formulas or (), attempt.target, attempt.references
            ):
                return 1 / place
        return 0.0

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        if target is None:
            raise ValueError("coverage needs a target")
        if missing := missing_elements(precursors, target, self.exempt):
            return Verdict(False, f"no source of {', '.join(missing)}")
        return Verdict(True, "every element has a source")
