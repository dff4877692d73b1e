"""Charge plausibility: can a formula be neutral with plausible oxidation states?

Each element gets the charges of the ions that it could form beside the others. The formula passes
if one choice adds up to zero.
"""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from math import ceil, gcd, prod
from typing import NamedTuple

from .elements import ALKALI_METALS, HALOGENS, NONMETALS, RARE_EARTHS, TRANSITION_METALS
from .formula import Formula, formula_unit, scaled, unit_of
from .oxidation_states import LOW_HALIDES, CompoundKind, cation_range, full_range

# The lowest and the highest oxidation state.
States = tuple[int, int]

# Metalloids that are cations in oxides, yet anions beside a metal (LaFeAsO).
_AMBIVALENT = frozenset({"As", "Sb", "Te"})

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

_MAX_READINGS = 32
_MOST_ELECTRONEGATIVE_FIRST = ("F", "O", "Cl", "N", "Br", "I", "S", "Se", "C", "P")
_CHAIN_FORMERS = ALKALI_METALS | {"Sr", "Ba"}
_PEROXIDE_FORMERS = _CHAIN_FORMERS | {"Mg", "Ca", "Zn", "Cd"}
_SUPEROXIDE_FORMERS = ALKALI_METALS - {"Li"}
# The anions whose salts take up hydrogen peroxide: the central atom, how many the ion has, and
# the oxygen and charge for each of them.
_PERHYDRATE_ANIONS = (
    ("C", 1, 3, 2),
    ("C", 2, 2, 1),
    ("S", 1, 4, 2),
    ("P", 1, 4, 3),
    ("P", 2, 3.5, 2),
    ("B", 1, 2, 1),
    ("F", 1, 0, 1),
)

# An anion's atoms, and its charge.
_CarbonAnion = tuple[Mapping[str, int], int]

# These react with water, so form no hydrates.
_ALKOXIDES: tuple[_CarbonAnion, ...] = tuple(
    ({"C": n, "H": 2 * n + 1, "O": 1}, -1) for n in range(1, 6)
)
_CARBOXYLATES = {n: ({"C": n, "H": 2 * n - 1, "O": 2}, -1) for n in (1, 2, 3, 8, 10, 12, 16, 18)}
# With water, a soap would add up to an oxide alkoxide such as VO(OC3H7)3.
_NEVER_HYDRATED = (*_ALKOXIDES, *(anion for n, anion in _CARBOXYLATES.items() if n > 3))
_ACETYLACETONATE = {"C": 5, "H": 7, "O": 2}
# It adds up to three acetates and a water, so it is held to the little water that its salts have.
_GLUCONATE = {"C": 6, "H": 11, "O": 7}
_CARBON_ANIONS: tuple[_CarbonAnion, ...] = (
    ({"C": 1, "O": 3}, -2),  # carbonate
    ({"C": 2, "O": 4}, -2),  # oxalate
    *_CARBOXYLATES.values(),  # formate to stearate
    ({"C": 18, "H": 33, "O": 2}, -1),  # oleate
    ({"C": 7, "H": 5, "O": 2}, -1),  # benzoate
    ({"C": 2, "F": 3, "O": 2}, -1),  # trifluoroacetate
    ({"C": 3, "H": 5, "O": 3}, -1),  # lactate
    ({"C": 4, "H": 4, "O": 6}, -2),  # tartrate
    (_ACETYLACETONATE, -1),
    ({"C": 11, "H": 19, "O": 2}, -1),  # tetramethylheptanedionate
    ({"C": 5, "H": 1, "F": 6, "O": 2}, -1),  # hexafluoroacetylacetonate
    ({"C": 6, "H": 5, "O": 7}, -3),  # citrate
    (_GLUCONATE, -1),
    ({"C": 1, "F": 3, "S": 1, "O": 3}, -1),  # triflate
    ({"C": 1, "H": 3, "S": 1, "O": 3}, -1),  # methanesulfonate
    ({"C": 7, "H": 7, "S": 1, "O": 3}, -1),  # toluenesulfonate
    ({"C": 2, "F": 6, "N": 1, "S": 2, "O": 4}, -1),  # bistriflimide
    ({"C": 1, "N": 1}, -1),  # cyanide
    ({"C": 1, "N": 1, "S": 1}, -1),  # thiocyanate
    *_ALKOXIDES,
)
# The anions that may stand beside one of those, by their central atom: its oxygen, and the charge.
_PARTNERS = {"N": (3, -1), "S": (4, -2), **dict.fromkeys(HALOGENS, (0, -1))}


@lru_cache(maxsize=8192)
def can_be_neutral(formula: Formula) -> bool:
    """Judged on the total composition, so every spelling gets the same verdict."""
    return can_be_neutral_with(formula, {})


def can_be_neutral_with(formula: Formula, stated: Mapping[str, States]) -> bool:
    """The same, with some metals held to the states given."""
    unit = formula_unit(formula)
    compound = _Compound(unit, stated)
    # The units of La2(C2O4)3 and La2(S2O6)3 hold half an anion.
    is_odd = unit.get("C", 0) % 2 == 1 or unit.get("S", 0) % 2 == 1
    if is_odd and len(unit) > 2 and unit_of(double := scaled(unit, 2)) == unit:
        doubled = _Compound(double, stated)
        if "S" in unit and "C" not in unit:
            return _can_be_neutral(compound) or _can_be_neutral(doubled)
        if not _carbon_anion_charges(compound):
            compound = doubled
    return _can_be_neutral(compound)


def charge_fault(formula: Formula) -> str:
    """The reason to give for a formula that cannot be neutral."""
    compound = _Compound(formula.elements)
    states = []
    for metal in compound.metals:
        low, high = cation_range(metal, compound.kind)
        state = f"{low:+}" if low == high else f"{low:+} to {high:+}"
        states.append(f"{metal} {state if high else 'in no known state'}")
    return f"{formula} cannot be neutral" + (f" with {', '.join(states)}" if states else "")


class _Charges(NamedTuple):
    """The total charges from low to high, in steps; a step of 0 goes with a single charge."""

    low: float
    high: float
    step: int = 0

    @classmethod
    def of(cls, atoms: float, low: float, high: float, step: int = 1) -> "_Charges":
        return cls(atoms * low, atoms * high, step if high > low else 0)

    @classmethod
    def at(cls, charge: float) -> "_Charges":
        return cls(charge, charge)

    @classmethod
    def total(cls, ranges: Iterable["_Charges"]) -> "_Charges":
        low = high = 0.0
        step = 0
        for charges in ranges:
            low += charges.low
            high += charges.high
            step = gcd(step, charges.step)
        return cls(low, high, step)


class _Compound:
    """A composition, split into metals and the elements whose role has to be chosen."""

    def __init__(
        self, elements: Mapping[str, int | Fraction], stated: Mapping[str, States] | None = None
    ) -> None:
        self.stated = stated or {}
        self.atoms = {symbol: float(elements[symbol]) for symbol in sorted(elements)}
        self.metals = [s for s in self.atoms if s not in NONMETALS]
        self.nonmetals = NONMETALS.intersection(self.atoms)
        self.kind = CompoundKind.of(self.nonmetals)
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

    def cation(self, symbol: str) -> _Charges:
        if symbol in self.stated:
            return _Charges.of(self.atoms[symbol], *self.stated[symbol])
        low, high = cation_range(symbol, self.kind)
        if self.nonmetals <= HALOGENS:
            low = min([low, *(LOW_HALIDES[halogen].get(symbol, low) for halogen in self.nonmetals)])
        if (
            self.metallic and not self.stated
        ):  # the metal keeps some of its electrons: Fe4N, Ni3S2, PdH0.6
            return _Charges.of(self.atoms[symbol], 0, high)
        # Outside oxides (BaBiO3), the p block moves by electron pairs: Sn2+ or Sn4+.
        pairs = (
            (
                self.kind in (CompoundKind.OXYSALT, CompoundKind.HALIDE)
                or self.hydrogen > self.oxygen == 0
            )
            and (high - low) % 2 == 0
            and symbol not in TRANSITION_METALS
            and symbol not in RARE_EARTHS
            and not (symbol in ("Ga", "In") and self.nonmetals <= HALOGENS)  # GaCl2 is Ga[GaCl4]
        )
        return _Charges.of(self.atoms[symbol], low, high, 2 if pairs else 1)

    @cached_property
    def metal_charge(self) -> _Charges:
        """What the metals carry together when all are cations."""
        return _Charges.total(map(self.cation, self.metals))

    def covalent(self, symbol: str) -> _Charges:
        """Any state that leaves the atoms' electrons paired."""
        if symbol == "H" and "B" not in self.atoms:
            return _Charges.at(self.hydrogen)
        return _Charges.of(self.atoms[symbol], *full_range(symbol), step=2)

    def roles(self, symbol: str) -> list[_Charges]:
        """The element's charge in each ion it could form here."""
        n = self.atoms[symbol]
        lowest, highest = full_range(symbol)
        if symbol == "H":
            return [_Charges.at(n)] if self.oxygen else [_Charges.at(n), _Charges.at(-n)]
        if symbol == "N":
            return list(self._nitrogen_roles(n))
        roles = [self._anion(symbol, n, lowest)]
        if symbol in _AMBIVALENT or symbol == "Se":
            roles.append(self.cation(symbol))
        elif symbol == "P" and not self.oxygen:  # thiophosphates: Li3PS4, FePS3
            roles.append(_Charges.of(n, 3, highest))
        elif symbol in ("C", "P", "S"):
            roles.append(_Charges.at(n * highest))
        roles += [
            _Charges.at(n * state)
            for state, most in _OXYANIONS.get(symbol, ())
            if self.oxygen and self.oxide_charge <= n * most
        ]
        if symbol == "C" and n % 2 == 0 and 0 < self.oxide_charge <= 4 * n:
            roles.append(_Charges.at(3 * n))  # oxalate
        if symbol == "S":
            roles += [
                _Charges.at(self.oxide_charge - 2 * n / sulfur)
                for sulfur, oxygen in _SULFUR_CHAINS
                if n % sulfur == 0 and self.oxide_charge * sulfur == 2 * oxygen * n
            ]
        if symbol == "S" and n == 2 and self.oxygen == 8 and set(self.metals) <= ALKALI_METALS:
            roles.append(_Charges.at(14))  # persulfate, with its O-O bond booked on the sulfur
        return roles

    def _anion(self, symbol: str, n: float, lowest: int) -> _Charges:
        """A plain anion, or where they are known, anions bonded to each other."""
        if self.metallic and symbol in ("S", "Se"):  # FeS2, VS4
            return _Charges.of(n, lowest, -1)
        if (self.metallic and symbol != "H") or (symbol == "Te" and not self.oxygen):
            return _Charges.of(n, lowest, 0)
        return _Charges.at(n * lowest)

    def _nitrogen_roles(self, n: float) -> Iterator[_Charges]:
        # A basic metal's wet oxide holds no nitride or ammonium: that is a nitrate, miscounted.
        is_basic = self.nonmetals == {"H", "N", "O"} and self.oxide_charge > 0
        is_basic = is_basic and bool(self.metals) and _BASIC_METALS.issuperset(self.metals)
        if not is_basic:
            yield _Charges.at(-3 * n)  # nitride, amide, ammonium
        nitrates = min(n, self.oxygen // 3 if self.whole else self.oxygen / 3)
        ammonia = min(n, self.hydrogen // 3)
        if is_basic:
            ammonia = min(ammonia, max(0, (6 * n - self.oxide_charge) // 9))
        if nitrates and nitrates + ammonia >= n:
            yield _Charges(5 * n - 8 * ammonia, 8 * nitrates - 3 * n, 8)
        if (
            self.oxygen and self.oxide_charge <= 5 * n
        ):  # nitrite or nitrosyl, perhaps beside nitrate
            yield _Charges.of(n, 3, 5, 2)
        if self.oxygen and self.hydrogen >= 3 and n.is_integer() and n <= _MOST_AMMINE_NITROGEN:
            yield from map(_Charges.at, self._ammine_nitrite_charges(int(n)))
        if n % 3 == 0 and not self.oxygen:  # azide
            yield _Charges.at(-n / 3)
        if n % 2 == 0 and self.hydrogen >= 2 * n and self.oxide_charge <= 2 * n:  # hydrazine
            yield _Charges.at(-2 * n)
        if not self.metals and self.hydrogen >= 3 * n and self.oxygen >= n:  # hydroxylamine
            yield _Charges.at(-n)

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

    def cancels(self, ranges: Iterable[_Charges]) -> bool:
        """Whether one charge from each range can add up to zero."""
        coarse, *finer = sorted(ranges, key=lambda charges: -charges.step)
        rest = _Charges.total(finer)
        if not self.whole:
            slack = _DOPING_TOLERANCE * self.metal_charge.high + 1e-9
            return coarse.low + rest.low - slack <= 0 <= coarse.high + rest.high + slack
        charge = coarse.low
        if coarse.step:  # the first that the rest can reach; each step divides the coarser ones
            charge += coarse.step * max(0, ceil((-rest.high - coarse.low) / coarse.step))
        within = -rest.high <= charge <= min(coarse.high, -rest.low)
        return within and (charge + rest.low) % (rest.step or 1) == 0


def _can_be_neutral(compound: _Compound) -> bool:
    # Elements, alloys, borides, carbides, silicides and pnictides follow no charge rule.
    if len(compound.atoms) == 1 or compound.nonmetals <= {"C", "P"}:
        return True
    if not compound.metals and len(compound.atoms) == 2 and not compound.hydrogen:
        return _is_binary_molecule(compound)
    if _has_oxygen_or_sulfur_chain(compound) or _is_carbonyl(compound) or _is_perhydrate(compound):
        return True
    # Carbon's many states would excuse nearly anything, so a common anion is held to its charge.
    if charges := _carbon_anion_charges(compound):
        return any(compound.cancels([compound.metal_charge, _Charges.at(q)]) for q in charges)
    if not compound.stated and _is_silane(compound):
        return True
    return _is_neutral_as_ions(compound) or (_is_covalent(compound) and _has_paired_shell(compound))


def _is_neutral_as_ions(compound: _Compound) -> bool:
    choosing = [s for s in compound.atoms if s in compound.nonmetals or s in _AMBIVALENT]
    roles = [compound.roles(symbol) for symbol in choosing if symbol not in ("H", "O")]
    if compound.oxygen:
        roles.append([_Charges.at(-compound.oxide_charge)])
    elif compound.hydrogen:
        roles.append(compound.roles("H"))
    if prod(map(len, roles)) > _MAX_READINGS:  # too many non-metals to try each ion
        return _has_paired_shell(compound)
    cations = _Charges.total(compound.cation(s) for s in compound.metals if s not in _AMBIVALENT)
    return any(compound.cancels((cations, *reading)) for reading in product(*roles))


def _is_covalent(compound: _Compound) -> bool:
    """Organic compounds, cyanides, oxalato complexes and boranes."""
    if "C" in compound.nonmetals:
        oxalato = compound.has_transition_metal and compound.atoms["C"] >= 2
        return oxalato or not compound.nonmetals.isdisjoint(("H", "N", "F"))
    boron = compound.atoms.get("B", 0)
    is_borohydride = compound.hydrogen == 4 * boron and compound.metals != ["B"]
    return bool(boron and compound.hydrogen) and not compound.oxygen and not is_borohydride


def _has_paired_shell(compound: _Compound) -> bool:
    covalent = compound.nonmetals if compound.oxygen else compound.nonmetals | {"B"}
    ranges = [_Charges.at(-compound.oxide_charge)] if compound.oxygen else []
    for symbol in compound.atoms:
        if symbol not in covalent:
            ranges.append(compound.cation(symbol))
        elif not (compound.oxygen and symbol in ("H", "O")):
            ranges.append(compound.covalent(symbol))
    return compound.cancels(ranges)


def _is_binary_molecule(compound: _Compound) -> bool:
    """CO, NO2 or P4S3: the less electronegative element stays within its highest state."""
    negative, positive = sorted(compound.atoms, key=_MOST_ELECTRONEGATIVE_FIRST.index)
    taken = -full_range(negative)[0] * compound.atoms[negative]
    return taken <= full_range(positive)[1] * compound.atoms[positive]


def _has_oxygen_or_sulfur_chain(compound: _Compound) -> bool:
    """One peroxide, superoxide or polysulfide ion, with the cations that are known to hold it."""
    metals, charge = set(compound.metals), compound.metal_charge.high
    if compound.nonmetals <= {"H", "O"}:
        if metals <= _PEROXIDE_FORMERS and charge in (0, 2) and compound.oxide_charge == charge + 2:
            return True
        superoxide = (charge, compound.oxygen, compound.hydrogen) == (1, 2, 0)
        return superoxide and metals <= _SUPEROXIDE_FORMERS
    if compound.nonmetals in ({"S"}, {"Se"}) and metals <= _CHAIN_FORMERS:
        (chalcogen,) = compound.nonmetals
        return charge == 2 and compound.atoms[chalcogen] in range(2, 9)
    return False


def _is_carbonyl(compound: _Compound) -> bool:
    carbon_monoxide = compound.nonmetals == {"C", "O"} and compound.atoms["C"] == compound.oxygen
    return carbon_monoxide and compound.has_transition_metal


def _is_perhydrate(compound: _Compound) -> bool:
    """An alkali metal's normal salt, or a peroxide, with H2O2: percarbonate, perborate."""
    cations = sum(compound.atoms[s] for s in compound.metals if s in ALKALI_METALS)
    centres = compound.atoms.keys() - ALKALI_METALS - {"H", "O"}
    if compound.nonmetals == {"H", "O"} and set(compound.metals) <= _PEROXIDE_FORMERS:
        return compound.metal_charge.high == 2 and compound.oxygen == 2 + compound.hydrogen
    for centre, centres_each, oxygen, charge in _PERHYDRATE_ANIONS:
        if centres == {centre} and cations == charge * (count := compound.atoms[centre]):
            peroxide = compound.oxide_charge / 2 - oxygen * count
            is_whole = count % centres_each == 0
            if is_whole and 0 < peroxide <= min(3 * count, compound.hydrogen / 2):
                return True
    return False


def _is_silane(compound: _Compound) -> bool:
    """A molecule whose silicon or germanium has four bonds, to any of H, halogen, C or itself."""
    atoms = compound.atoms
    if not compound.whole or not compound.metals or not {"Si", "Ge"}.issuperset(compound.metals):
        return False
    if not compound.nonmetals <= HALOGENS | {"H", "C", "N", "O"}:
        return False
    centres = sum(atoms[symbol] for symbol in compound.metals) + atoms.get("C", 0)
    ends = sum(atoms.get(symbol, 0) for symbol in HALOGENS | {"H"})
    rings = centres + 1 + (atoms.get("N", 0) - ends) / 2
    if "C" in atoms:
        return rings >= 0 and rings.is_integer() and compound.hydrogen > 0
    return not compound.oxygen and (rings == 0 or (rings == 1 and centres > 2))


def _carbon_anion_charges(compound: _Compound) -> list[float]:
    """The anions' total charge, for each way to read the formula as metals, anions and water."""
    if not compound.metals or "C" not in compound.nonmetals:
        return []
    single = list(_salt_readings(compound, mixed=False))
    return single or [*_salt_readings(compound, mixed=True), *_chelated_alkoxides(compound)]


def _salt_readings(compound: _Compound, *, mixed: bool) -> Iterator[float]:
    atoms, core = compound.atoms, compound.nonmetals - {"H", "O"}
    for anion, charge in _CARBON_ANIONS:
        count = atoms["C"] / anion["C"]
        own = anion.keys() - {"H", "O"}
        if not count.is_integer() or any(atoms.get(s) != count * anion[s] for s in own):
            continue
        others = core - own
        if bool(others) != mixed or not others <= _PARTNERS.keys() or (mixed and "O" not in anion):
            continue
        if others - HALOGENS and (anion, charge) in _ALKOXIDES:
            continue  # An ammonium oxalate adds up to these.
        oxygen = count * anion.get("O", 0) + sum(atoms[s] * _PARTNERS[s][0] for s in others)
        water = compound.oxygen - oxygen
        if anion is _GLUCONATE and water > 2 * count:
            continue
        if compound.oxide_charge == 2 * oxygen - count * anion.get("H", 0) and (
            water == 0 or (water > 0 and (anion, charge) not in _NEVER_HYDRATED)
        ):
            yield count * charge + sum(atoms[s] * _PARTNERS[s][1] for s in others)


def _chelated_alkoxides(compound: _Compound) -> Iterator[float]:
    """Alkoxides in which acetylacetonate has replaced some of the ligands."""
    carbon = compound.atoms["C"]
    chelates = (compound.oxygen + 2 * carbon - compound.hydrogen) / 5
    alkoxides = compound.oxygen - 2 * chelates
    if compound.nonmetals == {"C", "H", "O"} and chelates.is_integer() and chelates > 0 < alkoxides:
        chain = (carbon - chelates * _ACETYLACETONATE["C"]) / alkoxides
        if chain in (2, 3, 4) and "Si" not in compound.atoms:
            yield -chelates - alkoxides
