"""Checks of the precursors themselves: whether they exist, and whether they are dangerous."""

from collections.abc import Iterable

from ..chemistry.formula import Formula
from ..chemistry.hazards import cautions, danger_of, hazards, precautions
from ..chemistry.oxidation_states import reported_states
from ..chemistry.reagents import is_coprecipitate, listed_reagents
from .base import Check, Synthesis, Verdict
from .traits import is_invented, traits


class KnownReagents(Check):
    """Every precursor is sold, or is made as a step of a synthesis (BaC7 is neither)."""

    name = "known_reagents"
    revision = 2
    in_verify = True
    needs_target = True

    def model_post_init(self, context: object, /) -> None:
        listed_reagents()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        fault = unknown_reagents(precursors, target)
        return Verdict(not fault, fault or "every precursor is a known reagent")

    def verify(self, synthesis: Synthesis) -> Verdict:
        precursors, target = synthesis.precursors, synthesis.target.material
        if not synthesis.target.has_amounts:
            # Any proportions of a coprecipitate suit a target that states none.
            precursors = frozenset(
                each
                for each in precursors
                if not is_coprecipitate(each, _in_shares_of(each, target))
            )
        return self.verdict(precursors, target)


def _in_shares_of(precursor: Formula, target: Formula) -> Formula:
    return Formula(
        {symbol: precursor.elements.get(symbol, n) for symbol, n in target.elements.items()}
    )


def unknown_reagents(precursors: Iterable[Formula], target: Formula | None) -> str | None:
    """Why the set fails `known_reagents`, if it does."""
    unknown = sorted(str(each) for each in precursors if is_invented(traits(each), target, ()))
    return f"not among the known reagents: {', '.join(unknown)}" if unknown else None


class Hazards(Check):
    """The set holds no explosive or explosive mixture, and gives off no HCN."""

    name = "hazards"
    revision = 2
    in_verify = True
    withholds_masses = True

    def model_post_init(self, context: object, /) -> None:
        reported_states()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        return _verdict_on(hazards(precursors))

    def verify(self, synthesis: Synthesis) -> Verdict:
        found, target = hazards(synthesis.precursors), synthesis.target
        if target.has_amounts and (danger := danger_of(target.formula)):
            found.append(f"the target {danger}")
        return _verdict_on(found)

    def notes(self, synthesis: Synthesis) -> Iterable[str]:
        target = synthesis.target
        yield from cautions([*synthesis.precursors, *[target.formula] * target.has_amounts])
        yield from precautions(synthesis.precursors)


def _verdict_on(found: list[str]) -> Verdict:
    return Verdict(not found, "; ".join(found) or "the screen finds no explosive and no HCN")
