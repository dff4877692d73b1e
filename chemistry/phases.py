"""Formation energies at 0 K by composition: a table's own entries, and its convex hull."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from .formula import Amount

_ATOMS = re.compile(r"([A-Z][a-z]?)(\d+)")
_TRACE = 1e-9
_MOST_PIVOTS = 2000


class Phase(NamedTuple):
    # Its `phase_name`.
    name: str
    # Of formation, in eV an atom.
    energy: float
    # To add beside measured energies, such as those of the gases. The hull is built without it.
    correction: float = 0.0


def phase_name(elements: Mapping[str, Amount]) -> str:
    """One name for all multiples of a composition: Ba1O3Ti1."""
    scale = lcm(*(amount.denominator for amount in elements.values()))
    whole = {symbol: int(Fraction(elements[symbol]) * scale) for symbol in sorted(elements)}
    divisor = gcd(*whole.values())
    return "".join(f"{symbol}{amount // divisor}" for symbol, amount in whole.items())


def atoms_of(name: str) -> dict[str, int]:
    return {symbol: int(amount) for symbol, amount in _ATOMS.findall(name)}


@lru_cache(maxsize=32768)
def shares_of(name: str) -> Mapping[str, float]:
    atoms = atoms_of(name)
    total = sum(atoms.values())
    return {symbol: amount / total for symbol, amount in atoms.items()}


class PhaseTable:
    """`on_hull` names the phases that may be stable. With none, only exact entries are known."""

    def __init__(self, phases: Mapping[str, Phase], on_hull: Iterable[str] = ()) -> None:
        self._phases = phases
        self._by_system: dict[frozenset[str], list[str]] = defaultdict(list)
        for name in on_hull:
            self._by_system[frozenset(atoms_of(name))].append(name)

    def exact(self, name: str) -> Phase | None:
        """The table's entry. An element is its own reference."""
        return Phase(name, 0.0) if len(atoms_of(name)) == 1 else self._phases.get(name)

    def hull(self, name: str) -> list[tuple[Phase, float]] | None:
        """The stablest mixture of that composition: its phases, with their shares of the atoms."""
        if not self._by_system:
            return None
        shares = shares_of(name)
        known = [Phase(f"{symbol}1", 0.0) for symbol in shares]
        known += [self._phases[each] for each in self._within(list(shares))]
        columns = [*(shares_of(phase.name) for phase in known), shares]
        rows = [[column.get(symbol, 0.0) for column in columns] for symbol in shares]
        mixture = _lowest_mixture([*rows, [*(phase.energy for phase in known), 0.0]])
        return [(known[i], share) for i, share in mixture if share > _TRACE] or None

    def _within(self, symbols: list[str]) -> list[str]:
        """The phases made of these elements alone, in an order that the hash seed doesn't set."""
        if 2 ** len(symbols) > len(self._by_system):
            whole = frozenset(symbols)
            systems = [system for system in self._by_system if system <= whole]
        else:
            systems = [frozenset()]
            for symbol in symbols:
                systems += [system | {symbol} for system in systems]
        return [name for system in systems for name in self._by_system.get(system, ())]


def _lowest_mixture(rows: list[list[float]]) -> list[tuple[int, float]]:
    """The simplex method, from the elements, which stand first. Gives columns and their shares.

    pymatgen's PhaseDiagram builds every facet, and SciPy's solver takes longer to start than a
    whole verdict may.
    """
    import numpy as np

    tableau, basis = np.array(rows), list(range(len(rows) - 1))
    for _ in range(_MOST_PIVOTS):
        entering = int(tableau[-1, :-1].argmin())
        if tableau[-1, entering] > -_TRACE:
            return list(zip(basis, tableau[:-1, -1].tolist(), strict=True))
        column = tableau[:, entering].copy()
        able = np.flatnonzero(column[:-1] > _TRACE)
        leaving = able[(tableau[able, -1] / column[able]).argmin()]
        pivot = tableau[leaving] / column[leaving]
        tableau -= np.outer(column, pivot)
        tableau[leaving], basis[leaving] = pivot, entering
    return []
