"""The ions that a target leaves over, and the salts, acids and oxides in which they end up."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import product
from math import lcm
from typing import NamedTuple

from .by_products import Moles, acetates_in, is_organic, is_oxalate, nitrogen_by_origin, surplus_of
from .elements import ALKALI_METALS, HALOGENS, NONMETALS, RARE_EARTHS
from .formula import Amount, Formula
from .proportions import Tally
from .sources import AMBIENT_ELEMENTS, VOLATILE_ELEMENTS, foreign_elements, supplies

_CATION_CHARGES = dict.fromkeys(ALKALI_METALS, 1) | dict.fromkeys(("Mg", "Ca", "Sr", "Ba", "Zn"), 2)
_DIVALENT = _CATION_CHARGES.keys() - ALKALI_METALS
# The states in which a reductant's elements are spent. Those of `_ACID_FORMERS` are no cations.
SPENT_STATES = _CATION_CHARGES | {"Fe": 2, "Mn": 2, "Ti": 4, "Zr": 4, "Sn": 4, "Si": 4, "P": 5}
SPENT_STATES |= dict.fromkeys(("B", "Al", *RARE_EARTHS), 3)
_ACID_FORMERS = frozenset({"B", "Si", "P"})

# Their oxides take up an acid rather than let it go, and so do those of the halides' holders.
STRONG_BASES = ALKALI_METALS | {"Ca", "Sr", "Ba"}
_HALIDE_HOLDERS = {"Ag": 1, "Tl": 1, "Hg": 2, "Pb": 2}
# Water alone frees the acid from their sulfates.
_HYDROLYSED = frozenset({"Ti", "Zr", "Hf", "Sn", "Nb", "Ta", "Sb"})
# A target with one of these can precipitate from sulfuric acid.
_PRECIPITATING = frozenset({"F", "P", "S", "Se", "Ag", "Cu"})


class _SaltAnion(NamedTuple):
    atoms: dict[str, int]
    charge: int
    # The cations with which it makes nothing to wash out.
    shuns: Collection[str] = ()
    # The metals from whose salts no acid frees it.
    held_by: Collection[str] = ()


# In the order in which they take cations. Nitrate and acetate can burn off instead.
_ANIONS = {
    "F": _SaltAnion({"F": 1}, 1, _DIVALENT),
    **{halogen: _SaltAnion({halogen: 1}, 1, held_by=("Ag",)) for halogen in ("Cl", "Br", "I")},
    "SO4": _SaltAnion({"S": 1, "O": 4}, 2, ("Sr", "Ba"), ("Ca", "Sr", "Ba", "Pb")),
    "NO3": _SaltAnion({"N": 1, "O": 3}, 1, _DIVALENT),
    "CH3COO": _SaltAnion({"C": 2, "H": 3, "O": 2}, 1, _DIVALENT),
}
_BURNING = ("NO3", "CH3COO")
_AMMONIUM = "NH4"
_ATOMS = {name: ion.atoms for name, ion in _ANIONS.items()}
_ATOMS |= {_AMMONIUM: {"N": 1, "H": 4}, "OH": {"O": 1, "H": 1}}
_CHARGES = {**SPENT_STATES, _AMMONIUM: 1, "H": 1, "OH": 1, "O": 2}
_CHARGES |= {name: ion.charge for name, ion in _ANIONS.items()}
_STATES_ON_LEAVING = {"O": -2, "H": 1, **dict.fromkeys(HALOGENS, -1), **SPENT_STATES}


@dataclass(frozen=True)
class Exchange:
    """The ions that pair up outside the target."""

    cations: tuple[str, ...]
    # Anions that have no other way out, and those that can leave as gases.
    bound: tuple[str, ...]
    loose: tuple[str, ...]
    # The non-volatile elements that may be left over for it.
    elements: frozenset[str]
    # Anions that may stay as their acid, and elements that may stay as their oxide.
    acids: tuple[str, ...] = ()
    oxides: tuple[str, ...] = ()
    # Those that are spent to form it.
    reductants: Collection[Formula] = ()
    # In solution the electrons balance without O2. Only there may water be taken unlisted.
    in_solution: bool = False
    has_water: bool = False

    def charge(self, formula: Formula) -> Amount:
        """What a formula's spare cations carry beyond all its spare anions."""
        return self.charge_over_bound(formula) - self._charge_of(formula, self.loose)

    def charge_over_bound(self, formula: Formula) -> Amount:
        return self._charge_of(formula, self.cations) - self._charge_of(formula, self.bound)

    def holds_ions(self, formula: Formula) -> bool:
        return bool(self._charge_of(formula, self.cations + self.bound + self.loose))

    def salts(self, reactants: Moles, target: Formula) -> dict[Formula, Fraction]:
        """The salts, acids and oxides; none unless they take every spare metal and bound anion."""
        unpaired = {
            ion: sum((n * self._charge_of(f, [ion]) for f, n in reactants.items()), Fraction())
            - self._charge_of(target, [ion])
            for ion in self.cations + self.bound + self.loose + self.oxides
        }
        salts = {}
        for anion, cation in (
            *product(self.bound + self.loose, self.cations),
            *product(self.acids, "H"),
            *(("OH" if self.has_water else "O", s) for s in self.oxides),
        ):
            counted = [ion for ion in (anion, cation) if ion in unpaired]
            if (paired := min(unpaired[ion] for ion in counted)) > 0:
                salts[_salt(cation, anion)] = paired / lcm(_CHARGES[cation], _CHARGES[anion])
                for ion in counted:
                    unpaired[ion] -= paired
        left = any(unpaired[ion] for ion in self.cations + self.bound if ion != _AMMONIUM)
        # Sulfur that came as a sulfide is no sulfate, and would stay.
        surplus = surplus_of(reactants, {target: Fraction(1), **salts})
        return {} if left or any(surplus[s] for s in self.elements - {*target.elements}) else salts

    def _charge_of(self, formula: Formula, ions: Collection[str]) -> Amount:
        charge: Amount = 0
        for ion in ions:
            is_oxidised = ion == "SO4" and formula in self.reductants
            count = formula.elements.get("S", 0) if is_oxidised else _count(formula, ion)
            charge += count * _CHARGES[ion]
        return charge


def metatheses(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[list[Exchange]]:
    """The ways to leave only salts, those that waste the least first. Equal ways come together."""
    spare = set(foreign_elements(precursors, target))
    staying = spare.difference(volatile)
    if not spare or not staying <= _CATION_CHARGES.keys() | HALOGENS | {"S"}:
        return
    if foreign := spare & (ALKALI_METALS | staying & _DIVALENT):
        ranks = [[(foreign, spent)] for spent in _own_anions(target)]
    else:
        # Its own cation may be spent too: FeCl3 + 4 NaOH -> NaFeO2 + 3 NaCl + 2 H2O.
        metals = ALKALI_METALS if "O" in target.elements else _CATION_CHARGES.keys()
        ours = [{symbol} for symbol in sorted(target.elements.keys() & metals)]
        ours += [{_AMMONIUM}] * any("N" in each.elements for each in precursors)
        ranks = [[(each, frozenset()) for each in ours if staying]]
    for rank in ranks:
        equals = []
        for cations, spent in rank:
            anions = [
                name
                for name in _anions(precursors, spare | spent)
                if cations.isdisjoint(_ANIONS[name].shuns)
            ]
            bound = tuple(name for name in anions if _ATOMS[name].keys() - set(volatile))
            loose = tuple(name for name in anions if name not in bound and foreign)
            elements = spent.union(cations, *(_ATOMS[name] for name in bound)) - {"O", _AMMONIUM}
            if (bound or loose) and staying <= elements:
                equals.append(Exchange(tuple(sorted(cations)), bound, loose, elements))
        yield equals


def in_solution(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """The ways to read an oxidation in water, or a precipitation by an acid."""
    if any(map(is_oxidant, precursors)) or any(map(_is_oxidising_salt, precursors)):
        for exchange in _with_acids(precursors, target, volatile):
            yield replace(exchange, in_solution=True, has_water=True)
    elif any(_precipitates(each, target) for each in precursors):
        for exchange in _with_acids(precursors, target, volatile):
            yield replace(exchange, in_solution=True)


def precipitations(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """Ammonia takes nitrate and acetate too: Ni(NO3)2 + 2 NH4OH -> Ni(OH)2 + 2 NH4NO3."""
    bases = precipitants(precursors, target)
    if not bases or holds_fuel(precursors, target):
        return
    # An alkali metal may take a halide or sulfate instead, which `metatheses` weighs.
    has_alkali = any(ALKALI_METALS.intersection(each.elements) for each in precursors)
    if not burning_anions(precursors) and (
        has_alkali or not foreign_elements(precursors, target, volatile)
    ):
        return
    # Nothing precipitates an alkali metal, and ammonia alone leaves Ca, Sr and Ba in solution.
    has_partner = any("C" in each.elements for each in bases) or not NONMETALS.isdisjoint(
        target.elements.keys() - AMBIENT_ELEMENTS - HALOGENS
    )
    soluble = ALKALI_METALS if has_partner else STRONG_BASES
    if not any(soluble & each.elements.keys() and burning_anions([each]) for each in precursors):
        yield from _with_every_anion(precursors, target, volatile, _AMMONIUM)


def own_salts(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """The target's alkali metal takes nitrate or acetate: Y(NO3)3 + 4 NaF -> NaYF4 + 3 NaNO3."""
    metals = ALKALI_METALS.intersection(target.elements)
    if len(metals) == 1 and burning_anions(p for p in precursors if metals.isdisjoint(p.elements)):
        yield from _with_every_anion(precursors, target, volatile, *metals)


def sulfidations(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """Thiourea, or the like, turns a molybdate into the sulfide, and its alkali stays as lye."""
    spare = foreign_elements(precursors, target, volatile)
    if spare and ALKALI_METALS.issuperset(spare) and sulfur_donors(precursors, target):
        metals = tuple(spare)
        yield Exchange(metals, (), (), frozenset(metals), oxides=metals, has_water=True)


def hydrolyses(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str]
) -> Iterator[Exchange]:
    """The ways in which the precursors' hydrogen takes spare halide or sulfate off as its acid."""
    if any("H" in each.elements for each in precursors):
        yield from _with_acids(precursors, target, volatile, is_dissolved=False)


def reductions(
    precursors: Sequence[Formula],
    target: Formula,
    volatile: Collection[str],
    reductants: Collection[Formula],
) -> Iterator[Exchange]:
    """The ways to spend the reductants: SiO2 + 2 Mg -> Si + 2 MgO."""
    for exchange in _with_acids(precursors, target, volatile, reductants):
        is_wet = bool(exchange.bound) or any(map(_is_oxidising_salt, precursors))
        yield replace(exchange, in_solution=is_wet, has_water=is_wet)


def precipitants(precursors: Iterable[Formula], target: Formula) -> list[Formula]:
    """Ammonia and its carbonates and oxalates, unless the target is one that ammonia nitrides."""
    symbols = target.elements.keys()
    if "O" not in symbols or ("N" in symbols and "H" not in symbols):
        return []
    return [each for each in precursors if _is_precipitant(each)]


def burning_anions(precursors: Iterable[Formula]) -> set[str]:
    """The nitrate and acetate of the metals' salts."""
    return {ion for each in precursors if supplies(each) for ion in _BURNING if _count(each, ion)}


def holds_fuel(precursors: Iterable[Formula], target: Formula) -> bool:
    """Whether a fuel or a chelator is listed, beside which ammonia only sets the pH."""
    return any(
        is_organic(each) and not (is_oxalate(each) and is_oxalate(target))
        for each in precursors
        if not supplies(each) and not _is_precipitant(each)
    )


def sulfur_donors(precursors: Iterable[Formula], target: Formula) -> list[Formula]:
    """The organic sources of an oxygen-free target's sulfur or selenium."""
    if "O" in target.elements:
        return []
    ours = [{symbol} for symbol in ("S", "Se") if symbol in target.elements]
    return [p for p in precursors if {"C", "H"} <= p.elements.keys() and supplies(p) in ours]


def is_oxidant(formula: Formula) -> bool:
    """H2O2, a halogen, or an oxidising acid of the halogens or of sulfur, or its alkali salt."""
    symbols = formula.elements.keys()
    centres = symbols - ALKALI_METALS - {"H", "N", "O"}
    if not (centres <= HALOGENS | {"S"} if centres else symbols == {"H", "O"}):
        return False
    return oxygen_demand(symbols, 4, as_salts=True)(formula) < 0


def is_acid(formula: Formula) -> bool:
    """Whether it is the acid of one of the anions that can be left over."""
    return any(formula == _salt("H", anion) for anion in _ANIONS)


def oxygen_demand(leaving: Collection[str], carbon_state: int, *, as_salts: bool) -> Tally:
    """The electrons that a formula gives up to send off its `leaving` elements, four to an O2."""
    states = {**_STATES_ON_LEAVING, "C": carbon_state, "S": 6 if as_salts else 4}

    def demand(formula: Formula) -> Amount:
        ammonium, nitrate = nitrogen_by_origin(formula) if "N" in leaving else (0, 0)
        rest = sum(n * states.get(s, 0) for s, n in formula.elements.items() if s in leaving)
        if as_salts and "C" in leaving:
            rest -= 2 * carbon_state * acetates_in(formula)
        return rest - 3 * ammonium + (5 if as_salts else 4) * nitrate

    return demand


def _with_acids(
    precursors: Sequence[Formula],
    target: Formula,
    volatile: Collection[str],
    reductants: Collection[Formula] = (),
    *,
    is_dissolved: bool = True,
) -> Iterator[Exchange]:
    """Where it `is_dissolved`, anions that could burn off stay whole too."""
    spare = set(foreign_elements(precursors, target))
    staying = spare.difference(volatile)
    spent_metals = {s for each in reductants for s in each.elements if s in SPENT_STATES}
    # These may be left over, whether the target takes some or not.
    brought = _brought(precursors) if is_dissolved else set()
    metals = spare & (ALKALI_METALS | staying & _DIVALENT) | brought | spent_metals
    if not staying <= metals | HALOGENS | {"S"}:
        return
    cations = sorted(metals - _ACID_FORMERS)
    if any("H" in each.elements and nitrogen_by_origin(each)[0] for each in precursors):
        cations.append(_AMMONIUM)
    oxides = tuple(sorted(spent_metals | brought))
    for spent in _own_anions(target):
        bound = [
            name
            for name in _anions(precursors, spare | spent, reductants)
            if is_dissolved or _ATOMS[name].keys() - set(volatile)
            if metals.isdisjoint(_ANIONS[name].shuns) or _ATOMS[name].keys() <= AMBIENT_ELEMENTS
        ]
        acids = [name for name in bound if _frees(name, precursors, target, brought, reductants)]
        elements = spent.union(metals, *(_ATOMS[name] for name in bound)) - AMBIENT_ELEMENTS
        if (acids or oxides) and staying <= elements:
            yield Exchange(
                tuple(cations), tuple(bound), (), elements, tuple(acids), oxides, reductants
            )


def _with_every_anion(
    precursors: Sequence[Formula], target: Formula, volatile: Collection[str], cation: str
) -> Iterator[Exchange]:
    """One cation takes all the spare anions, those that could burn off too."""
    spare = set(foreign_elements(precursors, target))
    bound = tuple(_anions(precursors, spare))
    elements = frozenset({cation}.union(*(_ATOMS[name] for name in bound)))
    elements -= {_AMMONIUM, *AMBIENT_ELEMENTS}
    if spare.difference(volatile) <= elements:
        yield Exchange((cation,), bound, (), elements, has_water=cation == _AMMONIUM)


def _is_precipitant(formula: Formula) -> bool:
    atoms = formula.elements
    if "N" not in atoms or not atoms.keys() <= AMBIENT_ELEMENTS:
        return False
    # What is left without its ammonia and water: nothing, CO2 or C2O3. Urea lacks the water.
    water = Fraction(atoms.get("H", 0) - 3 * atoms["N"], 2)
    carbon, oxygen = atoms.get("C", 0), atoms.get("O", 0) - water
    return water >= 0 and 2 * oxygen in (4 * carbon, 3 * carbon)


def _own_anions(target: Formula) -> list[frozenset[str]]:
    """None of them is spent, or they may be: BiCl3 + 2 NaOH -> BiOCl + 2 NaCl + H2O."""
    own = (HALOGENS | {"S", "Se"}).intersection(target.elements)
    return [*dict.fromkeys((frozenset[str](), own))]


def _anions(
    precursors: Sequence[Formula], spare: set[str], reductants: Collection[Formula] = ()
) -> list[str]:
    has_sulfite = any("S" in each.elements for each in reductants)
    return [
        name
        for name, anion in _ANIONS.items()
        if anion.atoms.keys() <= spare | VOLATILE_ELEMENTS
        if (name == "SO4" and has_sulfite) or any(_count(each, name) for each in precursors)
    ]


def _frees(
    anion: str,
    precursors: Sequence[Formula],
    target: Formula,
    brought: Collection[str],
    reductants: Collection[Formula],
) -> bool:
    """Whether the anion's acid can form beside the target: NaCl and water give no Na2O."""
    holders = _ANIONS[anion].held_by
    if not reductants and any(p.elements.keys() & holders and _count(p, anion) for p in precursors):
        return False
    atoms = target.elements
    bases = {s: _CHARGES[s] for s in atoms.keys() & STRONG_BASES if s not in brought}
    if anion == "SO4":
        is_driven = atoms.keys() & (_HYDROLYSED | _PRECIPITATING) or is_oxalate(target)
        is_redox = reductants or any(is_oxidant(p) or _is_oxidising_salt(p) for p in precursors)
        return not bases and bool(is_driven or is_redox)
    if anion in HALOGENS and "O" in atoms:
        bases |= _HALIDE_HOLDERS
    neutralised = sum(atoms.get(symbol, 0) for symbol in HALOGENS)
    if "O" in atoms:
        oxalate = atoms["C"] if is_oxalate(target) else 0
        neutralised += 2 * _count(target, "SO4") + 3 * atoms.get("P", 0) + oxalate
    return sum(charge * atoms.get(symbol, 0) for symbol, charge in bases.items()) <= neutralised


def _is_oxidising_salt(formula: Formula) -> bool:
    """A permanganate, or an alkali metal's manganate, chromate, dichromate or ferrate."""
    atoms = formula.elements
    centres = atoms.keys() - _CATION_CHARGES.keys() - {"H", "N", "O"}
    if centres not in ({"Mn"}, {"Cr"}, {"Fe"}) or nitrogen_by_origin(formula)[1]:
        return False
    lowest = 7 if ALKALI_METALS.isdisjoint(atoms) else 6
    others = oxygen_demand(atoms.keys() - centres, 4, as_salts=True)(formula)
    return -others >= lowest * atoms[centres.pop()]


def _brought(precursors: Sequence[Formula]) -> set[str]:
    """The cations of a permanganate, or the like, and of the lye beside it."""
    salts = [*filter(_is_oxidising_salt, precursors)]
    lyes = [p for p in precursors if salts and p.elements.keys() - ALKALI_METALS == {"H", "O"}]
    return {symbol for each in (*salts, *lyes) for symbol in each.elements} & _CATION_CHARGES.keys()


def _precipitates(formula: Formula, target: Formula) -> bool:
    """Whether it is the acid of the target's anion, in a recipe that needs no firing."""
    symbols, ours = formula.elements.keys(), target.elements.keys()
    if "H" not in symbols or not symbols <= NONMETALS:
        return False
    if "O" in ours and ("N" in symbols or len(ours - NONMETALS) > 1):
        return False
    if "C" in symbols:
        return is_oxalate(formula) and is_oxalate(target)
    return not supplies(formula).isdisjoint(ours)


def _count(formula: Formula, ion: str) -> Amount:
    atoms = formula.elements
    if ion in ("NO3", _AMMONIUM) and "N" in atoms and len(atoms) > 1:
        nitrate = nitrogen_by_origin(formula)[1]
        return nitrate if ion == "NO3" else atoms["N"] - nitrate
    if ion == "CH3COO":
        return acetates_in(formula)
    if ion == "SO4":
        sulfur = atoms.get("S", 0)
        return sulfur if sulfur and atoms.get("O", 0) - formula.water >= 4 * sulfur else 0
    return atoms.get(ion, 0)


@cache  # bounded: cations times anions
def _salt(cation: str, anion: str) -> Formula:
    if (cation, anion) == ("P", "OH"):
        return Formula({"H": 3, "P": 1, "O": 4})
    amounts: Counter[str] = Counter()
    parts = []
    for ion in (cation, anion):
        count = lcm(_CHARGES[cation], _CHARGES[anion]) // _CHARGES[ion]
        atoms = _ATOMS.get(ion, {ion: 1})
        amounts.update({symbol: count * n for symbol, n in atoms.items()})
        parts.append(
            ion if count == 1 else f"({ion}){count}" if atoms.keys() - {ion} else f"{ion}{count}"
        )
    return Formula._trusted({**amounts}, "".join(parts).replace("HCH3COO", "CH3COOH"))
