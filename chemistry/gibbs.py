"""Free energies of formation against temperature, in eV an atom."""

import json
import math
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations
from pathlib import Path

from .phases import Phase, atoms_of, shares_of
from .volumes import VOLUMES, volume_per_atom

# The grid of pymatgen's tables, in kelvin. A curve has one value for each.
TEMPERATURES = tuple(range(300, 2001, 100))
Curve = tuple[float, ...]

_BOLTZMANN = 8.617333e-5
# By `phase_name`: the key in pymatgen's NIST table, or None for an element.
_GASES = {
    "C1O2": "CO2",
    "C1O1": "CO",
    "H2O1": "H2O",
    "H3N1": "H3N",
    "N1O2": "NO2",
    "O2S1": "SO2",
    "H2S1": "H2S",
    "C1S2": "CS2",
    "C1H4": "H4C",
    "Cl1H1": "HCl",
    "F1H1": "HF",
    "Br1H1": "HBr",
    **dict.fromkeys(("O1", "N1", "H1", "F1", "Cl1")),
}


@cache
def _pymatgen_table(name: str) -> Mapping[str, Mapping[str, float]]:
    # Not through its module, whose import takes two seconds, and whose folder differs by release.
    path = min(Path(str(files("pymatgen.core"))).parent.glob(f"*/data/{name}"))
    table: dict[str, dict[str, float]] = json.loads(path.read_bytes())
    return table


def is_tabulated(symbol: str) -> bool:
    return symbol in VOLUMES and symbol in _pymatgen_table("g_els.json")["300"]


def is_gas(name: str) -> bool:
    return name in _GASES


@cache  # bounded: gases times the few pressures in use
def gas_curve(name: str, pressure: float) -> Curve:
    """Measured (NIST-JANAF), at a pressure in bar."""
    key = _GASES[name]
    atoms = sum(atoms_of(name).values()) if key else 2
    measured = _pymatgen_table("nist_gas_gf.json")[key] if key else {}
    return tuple(
        (measured.get(str(t), 0.0) + _BOLTZMANN * t * math.log(pressure)) / atoms
        for t in TEMPERATURES
    )


@lru_cache(maxsize=8192)
def solid_curve(phase: Phase) -> Curve:
    """By the descriptor of Bartel et al., Nat. Commun. 9, 4168 (2018)."""
    shares = shares_of(phase.name)
    if len(shares) == 1:
        return (0.0,) * len(TEMPERATURES)
    # pymatgen has it too, but only for a crystal structure, which a composition lacks.
    volume = volume_per_atom(shares)
    mass = sum(
        (shares[a] + shares[b]) / (1 / _mass(a) + 1 / _mass(b)) for a, b in combinations(shares, 2)
    ) / (len(shares) - 1)
    slope = -2.48e-4 * math.log(volume) - 8.94e-5 * mass / volume
    elements = _pymatgen_table("g_els.json")
    return tuple(
        phase.energy
        + phase.correction
        + (slope * t + 0.181 * math.log(t) - 0.882)
        - sum(share * elements[str(t)][symbol] for symbol, share in shares.items())
        for t in TEMPERATURES
    )


@cache  # bounded: elements
def _mass(symbol: str) -> float:
    from pymatgen.core.periodic_table import Element

    return float(Element(symbol).atomic_mass)
