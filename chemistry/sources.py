"""What precursors bring to a target, and how closely two different precursors are related."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from .formula import Formula, formula_unit, host_of

# Air, water and solvents can supply these.
AMBIENT_ELEMENTS = frozenset({"C", "H", "N", "O"})
VOLATILE_ELEMENTS = AMBIENT_ELEMENTS | {"He", "Ne", "Ar", "Kr", "Xe"}


def missing_elements(
    precursors: Iterable[Formula], target: Formula, exempt: Collection[str] = AMBIENT_ELEMENTS
) -> list[str]:
    """The target's elements that no precursor holds, in the target's order."""
    supplied = set(exempt).union(*(precursor.elements for precursor in precursors))
    return [symbol for symbol in target.elements if symbol not in supplied]


def foreign_elements(
    precursors: Iterable[Formula], target: Formula, volatile: Collection[str] = VOLATILE_ELEMENTS
) -> list[str]:
    """The non-volatile elements of the precursors that the target lacks, in alphabetical order."""
    present = {symbol for precursor in precursors for symbol in precursor.elements}
    return sorted(present.difference(volatile, target.elements))


def supplies(formula: Formula) -> frozenset[str]:
    """The non-volatile elements that a precursor brings: none for gases, solvents and fuels."""
    return frozenset(formula.elements) - VOLATILE_ELEMENTS


def for_the_host(precursors: Iterable[Formula], target: Formula) -> list[Formula]:
    """The precursors that bring no dopant. The others come in amounts too small to matter."""
    dopants = target.elements.keys() - host_of(target).elements.keys() - AMBIENT_ELEMENTS
    return [each for each in precursors if dopants.isdisjoint(each.elements)]


def holds_target(precursors: Collection[Formula], target: Formula) -> bool:
    """Whether a precursor is the target or a multiple of it, such as Ba2Ti2O6 for BaTiO3."""
    return any(
        precursor.elements.keys() == target.elements.keys()
        and kinship(precursor).proportions == kinship(target).proportions
        for precursor in precursors
    )


class Kinship(NamedTuple):
    """Each key is equal for the precursors named beside it, however they are spelled."""

    # Multiples of one composition: BaTiO3 and Ba2Ti2O6.
    proportions: Hashable
    # A difference of water only: LiOH and LiOH·H2O.
    dry: Hashable
    # Both at once: LiOH and Li2O.
    dry_proportions: Hashable
    # Multiples but for oxygen and hydrogen: BaTiO3 and BaTiO2.9.
    core_proportions: Hashable


@lru_cache(maxsize=4096)
def kinship(formula: Formula) -> Kinship:
    # Whole numbers over one denominator, since fractions are slow to add and to hash.
    ratios = {s: n.as_integer_ratio() for s, n in sorted(formula_unit(formula).items())}
    scale = 2 * lcm(*(denominator for _, denominator in ratios.values()))
    whole = {s: numerator * scale // denominator for s, (numerator, denominator) in ratios.items()}
    core = {symbol: amount for symbol, amount in whole.items() if symbol not in ("H", "O")}
    # Taking out all hydrogen as water may leave negative oxygen, which is fine for a key.
    dry = {**core, "O": whole.get("O", 0) - whole.get("H", 0) // 2}
    return Kinship(_reduced(whole), _reduced({**dry, "per": scale}), _reduced(dry), _reduced(core))


def _reduced(amounts: Mapping[str, int]) -> Hashable:
    divisor = gcd(*amounts.values()) or 1
    return tuple(amounts), tuple([amount // divisor for amount in amounts.values()])
