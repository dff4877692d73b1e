"""What to know before weighing a recipe, though it fails no check."""

from collections.abc import Collection

from ..chemistry.charge import can_be_neutral, charge_fault
from ..chemistry.equation import Equation
from ..chemistry.formula import Formula
from ..chemistry.weighing import Reagent, Reagents
from ..parsers.formulas.targets import TargetReading


def target_notes(reading: TargetReading, unweighed: list[Formula]) -> list[str]:
    doubts = []
    if reading.remarks:
        read_as = f" as {reading.formula}" if reading.has_amounts else " by its elements alone"
        doubts.append(f"the target is read{read_as}: {'; '.join(reading.remarks)}")
    if unweighed:
        doubts.append(f"{', '.join(map(str, unweighed))} is not weighed")
    if not reading.has_amounts:
        doubts.append("state the amounts to get an equation and masses")
    elif not reading.is_open and not can_be_neutral(reading.formula):
        doubts.append(f"the target {charge_fault(reading.formula)}")
    if reading.formula.unknown_water:
        doubts.append("the target's mass leaves out its unknown water")
    return doubts


def weighing_notes(equation: Equation | None, reagents: Reagents) -> list[str]:
    if equation is None:
        return []
    doubts = []
    if names := names_in(equation, equation.placeholders):
        doubts.append(f"the amount of {' and '.join(names)} is a placeholder")
    if names := names_in(equation, equation.washed_out):
        doubts.append(f"wash out {' and '.join(names)}")
    for formula, reagent in reagents.items():
        if formula in equation.reactants:
            doubts += [f"{formula}: {doubt}" for doubt in reagent.doubts()]
        elif reagent != Reagent():
            doubts.append(f"{formula} takes no part in the equation, and is not weighed")
    return doubts


def names_in(equation: Equation, formulas: Collection[Formula]) -> list[str]:
    """In the equation's order."""
    return [
        str(each) for each in {**equation.reactants, **equation.by_products} if each in formulas
    ]
