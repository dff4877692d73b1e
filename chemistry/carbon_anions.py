"""Reads a composition as a salt of the common anions of carbon, whose charges are known."""

from collections.abc import Iterator, Mapping

from .elements import HALOGENS
from .ions import Compound

Anion = tuple[Mapping[str, int], int]

# These react with water, so form no hydrates.
_ALKOXIDES: tuple[Anion, ...] = tuple(({"C": n, "H": 2 * n + 1, "O": 1}, -1) for n in range(1, 6))
_CARBOXYLATES = {n: ({"C": n, "H": 2 * n - 1, "O": 2}, -1) for n in (1, 2, 3, 8, 10, 12, 16, 18)}
# With water, a soap would add up to an oxide alkoxide such as VO(OC3H7)3.
_NEVER_HYDRATED = (*_ALKOXIDES, *(anion for n, anion in _CARBOXYLATES.items() if n > 3))
_ACETYLACETONATE = {"C": 5, "H": 7, "O": 2}
# It adds up to three acetates and a water, so it is held to the little water that its salts have.
_GLUCONATE = {"C": 6, "H": 11, "O": 7}
_ANIONS: tuple[Anion, ...] = (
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


def carbon_anion_charges(compound: Compound) -> list[float]:
    """The anions' total charge, for each way to read the formula as metals, anions and water."""
    if not compound.metals or "C" not in compound.nonmetals:
        return []
    single = list(_readings(compound, mixed=False))
    return single or [*_readings(compound, mixed=True), *_chelated_alkoxides(compound)]


def _readings(compound: Compound, *, mixed: bool) -> Iterator[float]:
    atoms, core = compound.atoms, compound.nonmetals - {"H", "O"}
    for anion, charge in _ANIONS:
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


def _chelated_alkoxides(compound: Compound) -> Iterator[float]:
    """Alkoxides in which acetylacetonate has replaced some of the ligands."""
    carbon = compound.atoms["C"]
    chelates = (compound.oxygen + 2 * carbon - compound.hydrogen) / 5
    alkoxides = compound.oxygen - 2 * chelates
    if compound.nonmetals == {"C", "H", "O"} and chelates.is_integer() and chelates > 0 < alkoxides:
        chain = (carbon - chelates * _ACETYLACETONATE["C"]) / alkoxides
        if chain in (2, 3, 4) and "Si" not in compound.atoms:
            yield -chelates - alkoxides
