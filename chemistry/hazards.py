"""A screen for sets that can explode or give off hydrogen cyanide, and for very toxic elements.

It is model-written, and no safety review. It goes by composition, so isomers share a verdict.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Flag, auto
from functools import cache, lru_cache, reduce
from operator import or_

from .elements import ALKALI_METALS, HALOGENS, NAMES, RARE_EARTHS
from .formula import Formula
from .reagents import count_atoms
from .redox import (
    Atoms,
    atoms_of,
    elements_of,
    holds_ammonia,
    holds_burnable_carbon,
    metals_of,
    oxide_charge,
    spare_electrons,
)

_VERY_TOXIC = frozenset({"Be", "As", "Se", "Cd", "Os", "Hg", "Tl", "Pb"})
_RADIOACTIVE = frozenset({"Tc", "Pm", *list(NAMES)[83:]})
_S_BLOCK = ALKALI_METALS | {"Mg", "Ca", "Sr", "Ba"}
_PEROXIDE_FORMERS = _S_BLOCK | {"Zn", "Cd", "B"}
# Their fulminates and azides detonate at a touch, and the acetylides of the first four.
_COINAGE = frozenset({"Cu", "Ag", "Au", "Hg"})
_HEAVY = _COINAGE | {"Pb", "Tl", "Cd", "Pd", "Pt", "Co", "Ni"}
_SLOW_TO_BURN = _HEAVY | {"Ru", "Rh", "Os", "Ir", "Bi", "Te", "He", "Ne", "Ar", "Kr", "Xe"}
_NOBLE = frozenset({"Ag", "Au", "Hg", "Ru", "Rh", "Pd", "Os", "Ir", "Pt"})
_FLASH_METALS = frozenset({"Mg", "Al", "Ti", "Zr", "Hf", "B"})


class _Role(Flag):
    """What a compound can be in a dangerous mixture."""

    NONE = 0
    OXIDISER = auto()
    FUEL = auto()
    ACID = auto()
    CYANIDE = auto()
    AZIDE = auto()
    HEAVY_SALT = auto()
    COINAGE_SALT = auto()
    ACETYLENE = auto()
    HYDROGEN_PEROXIDE = auto()
    PEROXIDISABLE = auto()
    IODINE = auto()
    AMMONIA = auto()
    AMMONIUM = auto()
    STRONG_BASE = auto()
    GOLD = auto()
    SILVER = auto()
    SILVER_OXIDE = auto()
    SILVER_OR_MERCURY = auto()
    NITRIC_ACID = auto()
    ALCOHOL = auto()
    HYDRAZINE = auto()
    # Nitrites too.
    NITRATE = auto()
    HEAVY_NITRATE = auto()
    SALTPETRE = auto()
    AMMONIUM_NITRATE = auto()
    SIMPLE_CYANIDE = auto()
    BASE_METAL = auto()
    FLASH_METAL = auto()
    PERMANGANATE = auto()
    CHLORATE = auto()
    DEHYDRATING_ACID = auto()
    PERCHLORIC_ACID = auto()
    BISMUTH_OR_ANTIMONY = auto()
    HOLDS_METAL = auto()
    CHROMIUM_TRIOXIDE = auto()
    ORGANIC = auto()
    ORGANIC_LIQUID = auto()
    WATER = auto()


_Mixtures = Mapping[tuple[_Role, ...], str]

_FULMINATING_GOLD = "can form fulminating gold, a primary explosive"
_SILVER_NITRIDE = "can form silver nitride, a primary explosive"
_CYANIDE_MELT = "is a cyanide with a nitrate or nitrite, and can explode when heated dry"

# In each mixture, the rarest part comes first.
_MIXTURES: _Mixtures = {
    (_Role.OXIDISER, _Role.FUEL): "is a strong oxidiser with a fuel, and can explode",
    (_Role.CYANIDE, _Role.ACID): "can give off hydrogen cyanide (HCN)",
    (_Role.AZIDE, _Role.ACID): "can give off hydrazoic acid, which is toxic and explosive",
    (_Role.AZIDE, _Role.HEAVY_SALT): "can form an explosive azide",
    (_Role.ACETYLENE, _Role.COINAGE_SALT): "can form an explosive acetylide",
    (_Role.HYDROGEN_PEROXIDE, _Role.PEROXIDISABLE): "can form an explosive peroxide",
    (_Role.IODINE, _Role.AMMONIA): "can form an explosive iodide of nitrogen",
    (_Role.SILVER_OR_MERCURY, _Role.NITRIC_ACID, _Role.ALCOHOL): "can form an explosive fulminate",
    (_Role.GOLD, _Role.AMMONIA): _FULMINATING_GOLD,
    (_Role.GOLD, _Role.STRONG_BASE, _Role.AMMONIUM): _FULMINATING_GOLD,
    (_Role.SILVER_OXIDE, _Role.AMMONIA): _SILVER_NITRIDE,
    (_Role.SILVER, _Role.STRONG_BASE, _Role.AMMONIUM): _SILVER_NITRIDE,
    (_Role.HYDRAZINE, _Role.HEAVY_NITRATE): "can form an explosive hydrazine complex",
    (_Role.AMMONIUM_NITRATE, _Role.BASE_METAL): "is ammonium nitrate with a metal, and can explode",
    (_Role.PERCHLORIC_ACID, _Role.BISMUTH_OR_ANTIMONY): "can explode when warmed",
}
# These fail, unless the set holds water. Then they get a note.
_UNLESS_DILUTE: _Mixtures = {
    (_Role.PERMANGANATE, _Role.DEHYDRATING_ACID): "forms explosive Mn2O7 in concentrated acid",
    (_Role.CHLORATE, _Role.DEHYDRATING_ACID): "forms explosive ClO2 in concentrated acid",
    (_Role.PERCHLORIC_ACID, _Role.DEHYDRATING_ACID): "can form explosive anhydrous perchloric acid",
    (_Role.SIMPLE_CYANIDE, _Role.NITRATE): _CYANIDE_MELT,
    (_Role.CYANIDE, _Role.SALTPETRE): _CYANIDE_MELT,
    (_Role.FLASH_METAL, _Role.SALTPETRE): "is a nitrate with a reactive metal, and can explode",
    (_Role.CHROMIUM_TRIOXIDE, _Role.ORGANIC_LIQUID): "can ignite on contact unless it is dilute",
}
# These are ordinary practice in dilute solution, and only get a note.
_WITH_CARE: _Mixtures = {
    (_Role.GOLD, _Role.AMMONIUM): "can form explosive fulminating gold if it turns basic",
    (
        _Role.SILVER,
        _Role.AMMONIA,
    ): "can form explosive silver nitride if it is stored or made basic",
    (_Role.HYDRAZINE, _Role.NITRATE): "can explode when heated dry",
    (_Role.CYANIDE, _Role.NITRATE): _CYANIDE_MELT,
    (_Role.PERCHLORIC_ACID, _Role.HOLDS_METAL): "can explode if it is heated to fumes or dryness",
    (_Role.CHROMIUM_TRIOXIDE, _Role.ORGANIC): "can ignite unless it is dilute",
}
_RAREST = reduce(or_, (mixture[0] for mixture in (*_MIXTURES, *_UNLESS_DILUTE)))

# What no rule below tells by its composition.
_ROLES = {
    _Role.OXIDISER: "(NH4)2S2O8",
    _Role.ACID: "CO2 H2CO3 SO2 SO3 P2O5",
    _Role.ACETYLENE: "C2H2 CaC2 Li2C2 Na2C2",
    _Role.HYDROGEN_PEROXIDE: "H2O2",
    _Role.PEROXIDISABLE: "CH3COCH3 CH3COC2H5 C6H12N4",
    _Role.IODINE: "I2",
    _Role.AMMONIA | _Role.AMMONIUM: "NH3 NH4OH (NH4)2CO3",
    _Role.NITRIC_ACID: "HNO3",
    _Role.HYDRAZINE: "N2H4 N2H5OH N2H5Cl N2H6Cl2 N2H5Br N2H6SO4 (N2H5)2SO4 N2H5NO3 CH3N2H3",
    _Role.AMMONIUM_NITRATE | _Role.NITRATE | _Role.SALTPETRE: "NH4NO3",
    _Role.DEHYDRATING_ACID: "H2SO4 H2S2O7 SO3 P2O5",
    _Role.PERCHLORIC_ACID: "HClO4",
    _Role.BISMUTH_OR_ANTIMONY: "Sb2O3 SbCl3",
    _Role.CHROMIUM_TRIOXIDE: "CrO3 CrO2Cl2",
    _Role.ORGANIC_LIQUID: "C6H6 C7H8 C8H10 C5H8O2 C4H6O3 C5H5N C6H7N C3H7NO C5H9NO CH3CN C2H8N2",
}
_DANGERS = {
    "is an explosive": """
        HN3 NH4N3 N2H5N3 ClN3 BrN3 IN3 NCl3 NBr3 NI3 NI3NH3 S4N4 Se4N4 Ag3N Hg3N2 Ag2C2O4 HgC2O4
        Ag2C2AgNO3 Ni(N2H4)3(NO3)2 Co(N2H4)3(NO3)2 NH4NO2 NH4MnO4 Mn2O7 ClO2 Cl2O7 XeO3 XeO4
        C9H18O6 C6H12N2O6 C14H10O4 C6H2N4O5 C2H8N10O C6H3N3O7 C6H3N3O8 C7H5N3O6 C3H5N3O9 C3H6N6O6
        C4H8N8O8 C5H8N4O12
    """,
    "is, or readily gives off, hydrogen cyanide (HCN)": "HCN NH4CN C2N2 ClCN BrCN (CH3)3SiCN",
}


def hazards(precursors: Iterable[Formula]) -> list[str]:
    """What makes the set dangerous, in a fixed order. It is empty if nothing is found."""
    screened = [(each, *_screened(each)) for each in precursors]
    found = sorted(f"{each} {danger}" for each, danger, _ in screened if danger)
    held = [(each, roles) for each, _, roles in screened if roles]
    if len(held) < 2 or not any(roles & _RAREST for _, roles in held):
        return found
    found += _mixed(held, _MIXTURES).values()
    if not any(_Role.WATER in roles for _, roles in held):
        remedy = " (list H2O if it is a dilute solution)"
        found += [each + remedy for each in _mixed(held, _UNLESS_DILUTE).values()]
    return found


def _mixed(held: Collection[tuple[Formula, _Role]], mixtures: _Mixtures) -> dict[str, str]:
    """For each danger, a sentence on the first of the mixtures that has it."""
    found: dict[str, str] = {}
    # As plain numbers, since testing flags would take most of the screen's time.
    absent = ~reduce(or_, (roles.value for _, roles in held), 0)
    for mixture, danger in mixtures.items():
        if _bits(mixture) & absent:
            continue
        parts = []
        for role in mixture:
            if not (part := sorted(str(each) for each, roles in held if role in roles)):
                break
            parts.append(part)
        else:
            names = dict.fromkeys(name for part in parts for name in part)
            if len(names) > 1:
                found.setdefault(danger, f"{' + '.join(names)} {danger}")
    return found


@cache  # bounded by the tables of mixtures
def _bits(mixture: tuple[_Role, ...]) -> int:
    return reduce(or_, (role.value for role in mixture), 0)


def precautions(precursors: Collection[Formula]) -> list[str]:
    """The mixtures that are safe only in dilute solution, for a set that passes the screen."""
    held = [(each, _screened(each)[1]) for each in precursors]
    return [] if hazards(precursors) else [*_mixed(held, {**_UNLESS_DILUTE, **_WITH_CARE}).values()]


def danger_of(formula: Formula) -> str | None:
    """What makes one compound dangerous on its own, to follow its name."""
    return _screened(formula)[0]


def is_suspect(formula: Formula) -> bool:
    """Every dangerous set holds such a compound, and few others do."""
    danger, roles = _screened(formula)
    return bool(danger) or bool(roles & _RAREST)


def cautions(formulas: Collection[Formula]) -> Iterator[str]:
    """What is very toxic or radioactive, and can be handled with care."""
    elements = {symbol for each in formulas for symbol in each.elements}
    toxic = sorted(elements & _VERY_TOXIC)
    if any(_is_chromate(atoms_of(each)) for each in formulas):
        toxic.append("Cr(VI)")
    for name, role in (("cyanide", _Role.CYANIDE), ("azide", _Role.AZIDE)):
        if any(role in _screened(each)[1] and "S" not in each.elements for each in formulas):
            toxic.append(name)
    for names, what in ((toxic, "very toxic"), (sorted(elements & _RADIOACTIVE), "radioactive")):
        if names:
            yield f"{' and '.join(names)} {'are' if names[1:] else 'is'} {what}"


@lru_cache(maxsize=8192)
def _screened(formula: Formula) -> tuple[str | None, _Role]:
    atoms = atoms_of(formula)
    elements, metals = elements_of(atoms), metals_of(atoms)
    is_salt = bool(elements - metals - {"H", "O"})
    is_metallic = bool(metals) and elements == metals
    is_oxide = bool(metals and atoms["O"]) and not is_salt
    is_reactive = bool(atoms["O"] or elements & HALOGENS)
    is_nitrate = _is_nitrate(atoms)
    is_molecular = not metals and holds_burnable_carbon(atoms) and bool(atoms["H"])
    is_unsubstituted = is_molecular and elements <= {"C", "H", "O"}
    tests = {
        _Role.OXIDISER: _is_chlorate(atoms) or _is_peroxide(atoms) or _is_permanganate(atoms),
        _Role.ACID: _is_acid(atoms),
        _Role.CYANIDE: _is_cyanide(atoms),
        _Role.AZIDE: _is_azide(atoms),
        _Role.HEAVY_SALT: is_salt and bool(metals & _HEAVY),
        _Role.COINAGE_SALT: is_salt and bool(metals & _COINAGE),
        _Role.AMMONIUM: holds_ammonia(atoms) and not holds_burnable_carbon(atoms),
        _Role.STRONG_BASE: is_oxide and bool(atoms["H"]) and metals <= _S_BLOCK - {"Mg"},
        _Role.GOLD: "Au" in metals and is_reactive,
        _Role.SILVER: "Ag" in metals and is_reactive,
        _Role.SILVER_OXIDE: metals == {"Ag"} and is_oxide,
        _Role.SILVER_OR_MERCURY: bool(metals & {"Ag", "Hg"}),
        _Role.ALCOHOL: is_unsubstituted and atoms["O"] == 1 and atoms["H"] == 2 * atoms["C"] + 2,
        _Role.NITRATE: is_nitrate,
        _Role.HEAVY_NITRATE: is_nitrate and bool(metals - _S_BLOCK - RARE_EARTHS - {"Al"}),
        _Role.SALTPETRE: is_nitrate and metals <= _S_BLOCK and not atoms["H"],
        _Role.SIMPLE_CYANIDE: _is_cyanide(atoms) and len(metals) == 1 and not atoms["S"],
        _Role.BASE_METAL: is_metallic and not metals <= _NOBLE,
        _Role.FLASH_METAL: is_metallic and metals <= _FLASH_METALS,
        _Role.PERMANGANATE: _is_permanganate(atoms),
        _Role.CHLORATE: _is_chlorate(atoms) and oxide_charge(atoms) < 7 * atoms["Cl"],
        _Role.BISMUTH_OR_ANTIMONY: is_metallic and "Bi" in metals,
        _Role.HOLDS_METAL: bool(metals),
        _Role.ORGANIC: holds_burnable_carbon(atoms),
        _Role.ORGANIC_LIQUID: is_molecular and _is_saturated_liquid(atoms),
        _Role.WATER: elements == {"H", "O"} and not oxide_charge(atoms),
    }
    dangers, named = _named()
    roles = named.get(_key(formula.anhydrous), _Role.NONE)
    for role in (role for role, holds in tests.items() if holds):
        roles |= role
    if _is_fuel(atoms) and _Role.OXIDISER not in roles:
        roles |= _Role.FUEL
    return dangers.get(_key(formula.anhydrous)) or _explosive(atoms), roles


def _key(formula: Formula) -> Formula:
    """Equal by composition, whatever a scorer's normalizers make of spelling."""
    return Formula(formula.elements) if formula.elements else formula


@cache
def _named() -> tuple[dict[Formula, str], dict[Formula, _Role]]:
    def read(texts: str) -> Iterator[Formula]:
        return (Formula(count_atoms(text)) for text in texts.split())

    roles: dict[Formula, _Role] = {}
    for role, texts in _ROLES.items():
        roles |= {each: roles.get(each, _Role.NONE) | role for each in read(texts)}
    return {each: danger for danger, texts in _DANGERS.items() for each in read(texts)}, roles


def _explosive(atoms: Atoms) -> str | None:
    elements, metals = elements_of(atoms), metals_of(atoms)
    carbon, nitrogen, oxide = atoms["C"], atoms["N"], oxide_charge(atoms)
    cations = sum(atoms[metal] for metal in metals)
    if metals - _S_BLOCK and _is_azide(atoms):
        return "is a heavy-metal azide, a primary explosive"
    if metals - ALKALI_METALS and _is_azide(atoms):
        return "is an alkaline-earth azide, and can explode when dry"
    if metals & _HEAVY and carbon and carbon == nitrogen == oxide / 2:
        return "has the composition of a fulminate, a primary explosive"
    is_carbide = elements - metals <= {"C", "H", "O"} and (oxide == 0 or not atoms["O"])
    if metals and metals <= _COINAGE and is_carbide and cations <= carbon <= 2 * cations:
        return "is a heavy-metal acetylide, a primary explosive"
    is_trinitro = carbon == 2 * nitrogen >= 6 and oxide >= 4 * nitrogen > atoms["H"]
    if metals and is_trinitro:
        return "has the composition of a picrate or styphnate, a primary explosive"
    if _is_fuelled_chlorate(atoms):
        return "has the composition of a chlorate or perchlorate with its own fuel, and can explode"
    return None


def _is_azide(atoms: Atoms) -> bool:
    """More nitrogen than a nitride has, once ammonia and nitrite have taken theirs."""
    centres = sum(atoms[symbol] for symbol in elements_of(atoms) - HALOGENS - {"H", "N", "O"})
    return atoms["N"] - atoms["H"] / 3 - atoms["O"] / 2 > 2 * centres > 0


def _is_nitrate(atoms: Atoms) -> bool:
    """Or a nitrite, of a metal."""
    metals = metals_of(atoms)
    is_plain = bool(metals) and elements_of(atoms) - metals <= {"H", "N", "O"}
    # Ammonium molybdate has as much oxygen, but too little beside its metal.
    is_ammonium_salt = holds_ammonia(atoms) and atoms["N"] < 4 * sum(atoms[m] for m in metals)
    return is_plain and atoms["O"] >= 2 * atoms["N"] > 0 and not is_ammonium_salt


def _is_saturated_liquid(atoms: Atoms) -> bool:
    """Such as an alkane, alcohol, ketone, glycol, amine or acetic acid, but no sugar or urea."""
    if atoms["N"]:
        return atoms["H"] >= 2 * atoms["C"] + 3 and atoms["C"] >= 2 * atoms["N"]
    return atoms["H"] >= 2 * atoms["C"] and atoms["O"] <= 3


def _is_chlorate(atoms: Atoms) -> bool:
    """Or a chlorite, a perchlorate or a bromate."""
    halogen = atoms["Cl"] + atoms["Br"]
    if not halogen or atoms["O"] < 2 * halogen or holds_ammonia(atoms):
        return False
    return -spare_electrons(atoms) >= 3.5 * halogen


def _is_fuelled_chlorate(atoms: Atoms) -> bool:
    """Of ammonium, an ammine, or an organic cation or ligand."""
    halogen, oxygen = atoms["Cl"] + atoms["Br"], atoms["O"]
    if not halogen or oxygen < 3 * halogen:
        return False
    if holds_burnable_carbon(atoms):
        is_onium = oxygen == 4 * atoms["Cl"] and bool(atoms["N"] + atoms["P"])
        return is_onium or (bool(metals_of(atoms)) and oxygen >= 4 * atoms["Cl"] >= 8)
    # Per halogen: 5 for NH4ClO3, 8 for an ammine's perchlorate, and at most 0 for a chloride.
    left = (oxide_charge(atoms) + 3 * atoms["N"]) / halogen
    return atoms["H"] >= 2 * atoms["N"] > 0 and 5 <= left <= 9


def _is_peroxide(atoms: Atoms) -> bool:
    """Or a superoxide, persulfate, perborate or percarbonate. H2O2 comes in water, and is none."""
    metals = metals_of(atoms)
    others = elements_of(atoms) - metals - {"H", "O", "S"}
    if not metals or not metals <= _PEROXIDE_FORMERS or others - ({"C"} if atoms["H"] else set()):
        return False
    return -spare_electrons(atoms) >= sum(atoms[metal] for metal in metals) / 2


def _is_permanganate(atoms: Atoms) -> bool:
    return bool(atoms["Mn"]) and atoms["O"] >= 4 * atoms["Mn"] <= -spare_electrons(atoms) - 0.5


def _is_chromate(atoms: Atoms) -> bool:
    is_oxide = atoms["O"] >= 2 * atoms["Cr"] > 0 and not _is_chlorate(atoms)
    # A nitrate's nitrogen would be miscounted beside ammonium.
    return (
        is_oxide and atoms["N"] <= 2 * atoms["Cr"] and -spare_electrons(atoms) > 2.5 * atoms["Cr"]
    )


def _is_fuel(atoms: Atoms) -> bool:
    if holds_burnable_carbon(atoms) or holds_ammonia(atoms):
        return True
    if (burning := atoms["S"] + atoms["P"]) and oxide_charge(atoms) <= 3 * burning:
        return True  # the elements, sulfides, phosphides, thiosulfates and hypophosphites
    elements = elements_of(atoms)
    return elements.isdisjoint(HALOGENS | {"N", "O"}) and not elements <= _SLOW_TO_BURN


def _is_cyanide(atoms: Atoms) -> bool:
    """Complex cyanides, nitroprussides and thiocyanates too."""
    further = atoms["N"] - atoms["C"]
    if not (atoms["C"] and further >= 0 and metals_of(atoms)):
        return False
    is_nitrosyl = further <= 1 and oxide_charge(atoms) == 2 * further
    return is_nitrosyl or oxide_charge(atoms) == -4 * further  # or with ammonium


def _is_acid(atoms: Atoms) -> bool:
    """Whatever has a proton to give a cyanide, so acid salts and ammonium salts too."""
    elements, metals = elements_of(atoms), metals_of(atoms) - {"B"}
    carbon, hydrogen, oxygen = atoms["C"], atoms["H"], atoms["O"]
    if not hydrogen:
        return False
    if elements & HALOGENS and not carbon and hydrogen > 2 * oxygen:
        return True
    if metals:
        cations = sum(atoms[metal] for metal in metals)
        return metals <= ALKALI_METALS and not carbon and cations <= atoms["S"] + atoms["P"]
    if carbon:
        is_sugar = carbon >= 5 and hydrogen == 2 * oxygen and not atoms["N"]
        is_carboxylic = oxygen >= 2 and (hydrogen <= 2 * carbon + atoms["N"] or oxygen > carbon)
        return (is_carboxylic and not is_sugar) or bool(atoms["N"] and elements & HALOGENS)
    return bool(elements - {"H", "N", "O"}) or bool(atoms["N"] and oxygen >= 2)
