"""Charge plausibility: can a formula be neutral with plausible oxidation states?"""

from functools import lru_cache
from itertools import product
from math import prod

from .formula import Formula, formula_unit
from .ions import AMBIVALENT, Compound, Span
from .oxidation_states import ALKALI_METALS, cation_range, full_range

_MAX_READINGS = 32
_MOST_ELECTRONEGATIVE_FIRST = ("F", "O", "Cl", "N", "Br", "I", "S", "Se", "C", "P")
_CHAIN_FORMERS = ALKALI_METALS | {"Sr", "Ba"}
_PEROXIDE_FORMERS = _CHAIN_FORMERS | {"Mg", "Ca", "Zn", "Cd"}
_SUPEROXIDE_FORMERS = ALKALI_METALS - {"Li"}

# Common anions of carbon, with their charges. Alkoxides react with water, so form no hydrates.
_ALKOXIDES = tuple(({"C": n, "H": 2 * n + 1, "O": 1}, -1) for n in range(1, 6))
_CARBON_ANIONS = (
    ({"C": 1, "O": 3}, -2),  # carbonate
    ({"C": 2, "O": 4}, -2),  # oxalate
    ({"C": 1, "H": 1, "O": 2}, -1),  # formate
    ({"C": 2, "H": 3, "O": 2}, -1),  # acetate
    ({"C": 2, "F": 3, "O": 2}, -1),  # trifluoroacetate
    ({"C": 3, "H": 5, "O": 3}, -1),  # lactate
    ({"C": 4, "H": 4, "O": 6}, -2),  # tartrate
    ({"C": 5, "H": 7, "O": 2}, -1),  # acetylacetonate
    ({"C": 6, "H": 5, "O": 7}, -3),  # citrate
    ({"C": 6, "H": 11, "O": 7}, -1),  # gluconate, which adds up to three acetates and a water
    ({"C": 1, "N": 1}, -1),  # cyanide
    ({"C": 1, "N": 1, "S": 1}, -1),  # thiocyanate
    *_ALKOXIDES,
)


def charge_fault(formula: Formula) -> str:
    """The reason to give for a formula that cannot be neutral."""
    compound = Compound(formula.elements)
    states = []
    for metal in compound.metals:
        low, high = cation_range(metal, compound.host)
        state = f"{low:+}" if low == high else f"{low:+} to {high:+}"
        states.append(f"{metal} {state if high else 'in no known state'}")
    return f"{formula} cannot be neutral" + (f" with {', '.join(states)}" if states else "")


@lru_cache(maxsize=8192)
def can_be_neutral(formula: Formula) -> bool:
    """Judged on the total composition, so every spelling gets the same verdict."""
    elements = formula_unit(formula)
    compound = Compound(elements)
    # Elements, alloys, borides, carbides, silicides and pnictides follow no charge rule.
    if len(elements) == 1 or compound.nonmetals <= {"C", "P"}:
        return True
    if not compound.metals and len(elements) == 2 and not compound.hydrogen:
        return _is_binary_molecule(compound)
    if _has_oxygen_or_sulfur_chain(compound) or _is_carbonyl(compound):
        return True
    # Carbon's many states would excuse nearly anything, so a common anion is held to its charge.
    if charges := _carbon_anion_charges(compound):
        return any(compound.cancels([compound.metal_charge, Span.at(q)]) for q in charges)
    return _is_neutral_as_ions(compound) or (_is_covalent(compound) and _has_paired_shell(compound))


def _is_neutral_as_ions(compound: Compound) -> bool:
    choosing = [s for s in compound.atoms if s in compound.nonmetals or s in AMBIVALENT]
    roles = [compound.roles(symbol) for symbol in choosing if symbol not in ("H", "O")]
    if compound.oxygen:
        roles.append([Span.at(-compound.oxide_charge)])
    elif compound.hydrogen:
        roles.append(compound.roles("H"))
    if prod(map(len, roles)) > _MAX_READINGS:  # too many non-metals to try each ion
        return _has_paired_shell(compound)
    cations = Span.total(compound.cation(s) for s in compound.metals if s not in AMBIVALENT)
    return any(compound.cancels((cations, *reading)) for reading in product(*roles))


def _is_covalent(compound: Compound) -> bool:
    """Organic compounds, cyanides, oxalato complexes and boranes."""
    if "C" in compound.nonmetals:
        oxalato = compound.has_transition_metal and compound.atoms["C"] >= 2
        return oxalato or not compound.nonmetals.isdisjoint(("H", "N", "F"))
    boron = compound.atoms.get("B", 0)
    is_borohydride = compound.hydrogen == 4 * boron and compound.metals != ["B"]
    return bool(boron and compound.hydrogen) and not compound.oxygen and not is_borohydride


def _has_paired_shell(compound: Compound) -> bool:
    covalent = compound.nonmetals if compound.oxygen else compound.nonmetals | {"B"}
    spans = [Span.at(-compound.oxide_charge)] if compound.oxygen else []
    for symbol in compound.atoms:
        if symbol not in covalent:
            spans.append(compound.cation(symbol))
        elif not (compound.oxygen and symbol in ("H", "O")):
            spans.append(compound.covalent(symbol))
    return compound.cancels(spans)


def _is_binary_molecule(compound: Compound) -> bool:
    """CO, NO2 or P4S3: the less electronegative element stays within its highest state."""
    negative, positive = sorted(compound.atoms, key=_MOST_ELECTRONEGATIVE_FIRST.index)
    taken = -full_range(negative)[0] * compound.atoms[negative]
    return taken <= full_range(positive)[1] * compound.atoms[positive]


def _has_oxygen_or_sulfur_chain(compound: Compound) -> bool:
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


def _is_carbonyl(compound: Compound) -> bool:
    carbon_monoxide = compound.nonmetals == {"C", "O"} and compound.atoms["C"] == compound.oxygen
    return carbon_monoxide and compound.has_transition_metal


def _carbon_anion_charges(compound: Compound) -> list[float]:
    """The anions' total charge, for each way to read the formula as metals, one anion and water."""
    if not compound.metals or "C" not in compound.nonmetals:
        return []
    charges = []
    core = compound.nonmetals - {"H", "O"}
    for anion, charge in _CARBON_ANIONS:
        count = compound.atoms["C"] / anion["C"]
        oxygen = anion.get("O", 0)
        water = compound.oxygen - count * oxygen
        if (
            compound.oxide_charge == count * (2 * oxygen - anion.get("H", 0))
            and count.is_integer()
            and core == anion.keys() - {"H", "O"}
            and all(compound.atoms[symbol] == count * anion[symbol] for symbol in core)
            and (water == 0 or (water > 0 and (anion, charge) not in _ALKOXIDES))
        ):
            charges.append(count * charge)
    return charges
