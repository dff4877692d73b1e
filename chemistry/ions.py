"""The charges that one element's atoms can carry in a compound, given what else it holds."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from math import ceil, gcd
from typing import NamedTuple

from .elements import HALOGENS, NONMETALS
from .oxidation_states import (
    ALKALI_METALS,
    LOW_HALIDES,
    RARE_EARTHS,
    TRANSITION_METALS,
    Host,
    cation_range,
    full_range,
)

# The lowest and the highest oxidation state.
States = tuple[int, int]

# Metalloids that are cations in oxides, yet anions beside a metal (LaFeAsO).
AMBIVALENT = frozenset({"As", "Sb", "Te"})

# Oxyanions of sulfur, phosphorus and the halogens: the central atom's state, and
# the charge of the oxygen that the ion holds per central atom, less its hydrogen. With more
# oxygen than that the ion is ruled out, so Ba2SO4 is not read as an oxide sulfite.
_HALOGEN_OXYANIONS = ((1, 2), (3, 4), (5, 6), (7, 8))
_OXYANIONS = {
    "S": ((4, 6), (2, 3)),  # sulfite, thiosulfate
    "P": ((3, 5), (1, 2)),  # phosphite, hypophosphite
    "Cl": _HALOGEN_OXYANIONS,
    "Br": _HALOGEN_OXYANIONS,
    "I": _HALOGEN_OXYANIONS,
}

_BASIC_METALS = ALKALI_METALS | RARE_EARTHS | set("Be Mg Ca Sr Ba Al Ga In Tl Sn Pb Bi".split())
# Anions with bonds between sulfur atoms, by their sulfur and oxygen: dithionite and the thionates.
_SULFUR_CHAINS = ((2, 4), (2, 6), (3, 6), (4, 6), (5, 6))
_MOST_AMMINE_NITROGEN = 16

# Doped formulas often leave out the vacancies that balance them (Zr0.92Y0.08O2).
_DOPING_TOLERANCE = 0.05


class Span(NamedTuple):
    """The total charges from low to high, in steps; a step of 0 goes with a single charge."""

    low: float
    high: float
    step: int = 0

    @classmethod
    def of(cls, atoms: float, low: float, high: float, step: int = 1) -> "Span":
        return cls(atoms * low, atoms * high, step if high > low else 0)

    @classmethod
    def at(cls, charge: float) -> "Span":
        return cls(charge, charge)

    @classmethod
    def total(cls, spans: Iterable["Span"]) -> "Span":
        low = high = 0.0
        step = 0
        for span in spans:
            low += span.low
            high += span.high
            step = gcd(step, span.step)
        return cls(low, high, step)


class Compound:
    """A composition, split into metals and the elements whose role has to be chosen."""

    def __init__(
        self, elements: Mapping[str, int | Fraction], stated: Mapping[str, States] | None = None
    ) -> None:
        self.stated = stated or {}
        self.atoms = {symbol: float(elements[symbol]) for symbol in sorted(elements)}
        self.metals = [s for s in self.atoms if s not in NONMETALS]
        self.nonmetals = NONMETALS.intersection(self.atoms)
        self.host = Host.of(self.nonmetals)
        self.hydrogen = self.atoms.get("H", 0.0)
        self.oxygen = self.atoms.get("O", 0.0)
        # Water cancels out of this, so a salt and its hydrates are judged alike.
        oxide_charge = 2 * elements.get("O", 0) - elements.get("H", 0)
        self.oxide_charge = float(oxide_charge)
        self.whole = oxide_charge.denominator == 1 and all(
            amount.denominator == 1 for s, amount in elements.items() if s not in ("H", "O")
        )
        self.has_transition_metal = not TRANSITION_METALS.isdisjoint(self.metals)
        self.metallic = self.has_transition_metal and not self.nonmetals & (HALOGENS | {"O"})

    def cation(self, symbol: str) -> Span:
        if symbol in self.stated:
            return Span.of(self.atoms[symbol], *self.stated[symbol])
        low, high = cation_range(symbol, self.host)
        if self.nonmetals <= HALOGENS:
            low = min([low, *(LOW_HALIDES[halogen].get(symbol, low) for halogen in self.nonmetals)])
        if (
            self.metallic and not self.stated
        ):  # the metal keeps some of its electrons: Fe4N, Ni3S2, PdH0.6
            return Span.of(self.atoms[symbol], 0, high)
        # Outside oxides (BaBiO3), the p block moves by electron pairs: Sn2+ or Sn4+.
        pairs = (
            (self.host in (Host.OXYSALT, Host.HALIDE) or self.hydrogen > self.oxygen == 0)
            and (high - low) % 2 == 0
            and symbol not in TRANSITION_METALS
            and symbol not in RARE_EARTHS
            and not (symbol in ("Ga", "In") and self.nonmetals <= HALOGENS)  # GaCl2 is Ga[GaCl4]
        )
        return Span.of(self.atoms[symbol], low, high, 2 if pairs else 1)

    @cached_property
    def metal_charge(self) -> Span:
        """What the metals carry together when all are cations."""
        return Span.total(map(self.cation, self.metals))

    def covalent(self, symbol: str) -> Span:
        """Any state that leaves the atoms' electrons paired."""
        if symbol == "H" and "B" not in self.atoms:
            return Span.at(self.hydrogen)
        return Span.of(self.atoms[symbol], *full_range(symbol), step=2)

    def roles(self, symbol: str) -> list[Span]:
        """The element's charge in each ion it could form here."""
        n = self.atoms[symbol]
        lowest, highest = full_range(symbol)
        if symbol == "H":
            return [Span.at(n)] if self.oxygen else [Span.at(n), Span.at(-n)]
        if symbol == "N":
            return list(self._nitrogen_roles(n))
        roles = [self._anion(symbol, n, lowest)]
        if symbol in AMBIVALENT or symbol == "Se":
            roles.append(self.cation(symbol))
        elif symbol == "P" and not self.oxygen:  # thiophosphates: Li3PS4, FePS3
            roles.append(Span.of(n, 3, highest))
        elif symbol in ("C", "P", "S"):
            roles.append(Span.at(n * highest))
        roles += [
            Span.at(n * state)
            for state, most in _OXYANIONS.get(symbol, ())
            if self.oxygen and self.oxide_charge <= n * most
        ]
        if symbol == "C" and n % 2 == 0 and 0 < self.oxide_charge <= 4 * n:
            roles.append(Span.at(3 * n))  # oxalate
        if symbol == "S":
            roles += [
                Span.at(self.oxide_charge - 2 * n / sulfur)
                for sulfur, oxygen in _SULFUR_CHAINS
                if n % sulfur == 0 and self.oxide_charge * sulfur == 2 * oxygen * n
            ]
        if symbol == "S" and n == 2 and self.oxygen == 8 and set(self.metals) <= ALKALI_METALS:
            roles.append(Span.at(14))  # persulfate, with its O-O bond booked on the sulfur
        return roles

    def _anion(self, symbol: str, n: float, lowest: int) -> Span:
        """A plain anion, or where they are known, anions bonded to each other."""
        if self.metallic and symbol in ("S", "Se"):  # FeS2, VS4
            return Span.of(n, lowest, -1)
        if (self.metallic and symbol != "H") or (symbol == "Te" and not self.oxygen):
            return Span.of(n, lowest, 0)
        return Span.at(n * lowest)

    def _nitrogen_roles(self, n: float) -> Iterator[Span]:
        # A basic metal's wet oxide holds no nitride or ammonium: that is a nitrate, miscounted.
        is_basic = self.nonmetals == {"H", "N", "O"} and self.oxide_charge > 0
        is_basic = is_basic and bool(self.metals) and _BASIC_METALS.issuperset(self.metals)
        if not is_basic:
            yield Span.at(-3 * n)  # nitride, amide, ammonium
        nitrates = min(n, self.oxygen // 3 if self.whole else self.oxygen / 3)
        ammonia = min(n, self.hydrogen // 3)
        if is_basic:
            ammonia = min(ammonia, max(0, (6 * n - self.oxide_charge) // 9))
        if nitrates and nitrates + ammonia >= n:
            yield Span(5 * n - 8 * ammonia, 8 * nitrates - 3 * n, 8)
        if (
            self.oxygen and self.oxide_charge <= 5 * n
        ):  # nitrite or nitrosyl, perhaps beside nitrate
            yield Span.of(n, 3, 5, 2)
        if self.oxygen and self.hydrogen >= 3 and n.is_integer() and n <= _MOST_AMMINE_NITROGEN:
            yield from map(Span.at, self._ammine_nitrite_charges(int(n)))
        if n % 3 == 0 and not self.oxygen:  # azide
            yield Span.at(-n / 3)
        if n % 2 == 0 and self.hydrogen >= 2 * n and self.oxide_charge <= 2 * n:  # hydrazine
            yield Span.at(-2 * n)
        if not self.metals and self.hydrogen >= 3 * n and self.oxygen >= n:  # hydroxylamine
            yield Span.at(-n)

    def _ammine_nitrite_charges(self, n: int) -> set[int]:
        """Ammonia or ammonium beside nitrite and perhaps nitrate, with no oxide left over."""
        left = self.oxide_charge - 8 * self.atoms.get("S", 0)
        return {
            5 * n - 8 * ammonia - 2 * nitrite
            for ammonia in range(1, min(n, int(self.hydrogen // 3) + 1))
            for nitrite in range(1, n - ammonia + 1)
            if (oxygen := 3 * (n - ammonia) - nitrite) <= self.oxygen
            and 0 <= 2 * oxygen - 3 * ammonia - left <= ammonia
        }

    def cancels(self, spans: Iterable[Span]) -> bool:
        """Whether one charge from each span can add up to zero."""
        coarse, *finer = sorted(spans, key=lambda span: -span.step)
        rest = Span.total(finer)
        if not self.whole:
            slack = _DOPING_TOLERANCE * self.metal_charge.high + 1e-9
            return coarse.low + rest.low - slack <= 0 <= coarse.high + rest.high + slack
        charge = coarse.low
        if coarse.step:  # the first that the rest can reach; each step divides the coarser ones
            charge += coarse.step * max(0, ceil((-rest.high - coarse.low) / coarse.step))
        within = -rest.high <= charge <= min(coarse.high, -rest.low)
        return within and (charge + rest.low) % (rest.step or 1) == 0
