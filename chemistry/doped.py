"""`Doped`: a host with its dopants, as one formula that the checks and the baseline can judge."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from .formula import Formula, spell_amount
from .sources import AMBIENT_ELEMENTS
from .units import Amount, exact

# The share of the host's atoms that stands in for a dopant's unstated amount.
_TRACE = Fraction(1, 1000)


class Doped(Formula):
    """`dopants` are amounts by symbol, None where unstated. `elements` then holds a trace.

    It equals only the same host with the same dopants, in whichever order.
    """

    __slots__ = ("dopants", "host")

    def __init__(self, host: Formula, dopants: Mapping[str, Amount | None]) -> None:
        self.host, self.dopants = host, dict(dopants)
        amounts = dict(host.elements)
        trace = _TRACE * sum(amounts.values())
        for symbol, amount in dopants.items():
            amounts[symbol] = exact(Fraction(amounts.get(symbol, 0) + (amount or trace)))
        listed = ",".join((spell_amount(n) if n else "") + s for s, n in dopants.items())
        self._fill(amounts, f"{host}:{listed}", host.water, host.unknown_water, None)

    @property
    def anhydrous(self) -> "Doped":
        return Doped(self.host.anhydrous, self.dopants)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Doped) and (self.host, self.dopants) == (other.host, other.dopants)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.host, frozenset(self.dopants.items())))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Doped, (self.host, self.dopants)


def host_of(target: Formula) -> Formula:
    return target.host if isinstance(target, Doped) else target


def for_the_host(precursors: Iterable[Formula], target: Formula) -> list[Formula]:
    """The precursors that bring no dopant. The others come in amounts too small to matter."""
    dopants = target.elements.keys() - host_of(target).elements.keys() - AMBIENT_ELEMENTS
    return [each for each in precursors if dopants.isdisjoint(each.elements)]
