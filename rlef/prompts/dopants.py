"""What a prompt says of a doped target, since not every model knows the colon of `Y2O3:Eu`."""

from contextlib import suppress
from functools import lru_cache

from ...chemistry.formula import Doped, FormulaError
from ...parsers.formulas.targets import read_target
from ...scoring.shortcuts import default_scorer


@lru_cache(maxsize=8192)
def dopants_in_words(target: str) -> str:
    """`Eu and Dy`, or nothing for a target without dopants."""
    with suppress(FormulaError):
        if ":" in target:
            material = read_target(target, default_scorer().normalize).material
            return " and ".join(material.dopants) if isinstance(material, Doped) else ""
    return ""


def explaining_dopants(message: str, target: str) -> str:
    """The message with a line after its first, if the target is doped."""
    if not (dopants := dopants_in_words(target)):
        return message
    first, *rest = message.split("\n")
    note = f"The target is doped with {dopants}, which each set must supply too."
    return "\n".join([first, note, *rest])
