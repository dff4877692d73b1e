"""Charge plausibility: every precursor can be neutral."""

from ...chemistry.charge import can_be_neutral, charge_fault
from ...chemistry.formula import Formula
from ...chemistry.oxidation_states import reported_states
from ..base import Check, Verdict


class Charge(Check):
    """Every precursor can be neutral with plausible oxidation states (LiCO3 cannot)."""

    name = "charge"

    def model_post_init(self, context: object, /) -> None:
        reported_states()

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        faults = sorted(charge_fault(f) for f in precursors if not can_be_neutral(f))
        return Verdict(not faults, "; ".join(faults) or "every precursor can be neutral")
