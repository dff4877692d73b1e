"""An equation's free energy against temperature, from those of its gases and solids.

Free energies of formation are in eV an atom.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, Literal

from .by_products import WATER
from .elements import atomic_mass
from .equation import Equation
from .formula import Formula
from .phases import Phase, PhaseTable, atoms_of, phase_name, shares_of

# Cubic ångströms an atom, without oxygen and with it. Fitted to OQMD's volumes (CC BY 4.0) by
# `benchmarks/thermodynamics.py --fit-volumes`.
_VOLUME_TABLE = """
Ac:42.6:34.8 Ag:18.4:20.1 Al:16.9:12.6 As:18.0:22.6 Au:18.3:20.9 B:5.9:6.4 Ba:48.4:33.1 Be:8.6:5.0
Bi:30.0:30.4 Br:32.2:34.3 C:7.9:16.1 Ca:33.6:22.6 Cd:21.9:21.9 Ce:35.5:29.1 Cl:26.1:28.1
Co:8.5:11.9 Cr:12.1:14.3 Cs:54.7:47.9 Cu:11.7:11.6 Dy:29.4:23.8 Er:29.2:22.2 Eu:33.5:25.4 F:7.6:9.9
Fe:9.3:13.9 Ga:17.3:16.5 Gd:30.7:24.5 Ge:17.5:18.9 H:4.4:6.3 Hf:21.4:19.7 Hg:23.4:27.0 Ho:29.3:23.0
I:44.0:36.2 In:24.4:23.8 Ir:12.9:14.3 K:44.1:32.6 La:35.3:28.7 Li:14.1:8.7 Lu:26.9:20.5
Mg:21.0:16.0 Mn:11.0:15.0 Mo:14.2:17.2 N:8.6:9.1 Na:25.8:19.4 Nb:17.1:19.0 Nd:33.5:27.2 Ni:9.3:10.5
Np:24.0:28.5 O:7.5:7.5 Os:12.2:14.4 P:15.9:20.6 Pa:26.8:28.5 Pb:28.6:29.9 Pd:14.3:16.0 Pm:33.0:27.7
Pr:34.8:29.4 Pt:14.8:17.6 Pu:24.7:28.1 Rb:50.4:40.6 Re:12.5:15.2 Rh:12.4:13.5 Ru:11.9:14.0
S:20.6:24.0 Sb:25.9:28.1 Sc:21.9:17.8 Se:25.9:29.0 Si:14.6:14.5 Sm:32.7:26.1 Sn:24.7:26.2
Sr:41.4:26.1 Ta:16.9:17.7 Tb:30.0:23.9 Tc:12.4:15.4 Te:28.4:32.4 Th:32.9:31.1 Ti:16.1:14.3
Tl:26.6:30.7 Tm:28.6:22.1 U:24.9:29.2 V:12.9:16.0 W:14.3:17.5 Y:30.0:23.2 Yb:31.2:21.0 Zn:15.6:15.9
Zr:22.0:20.8
"""
_VOLUMES = {
    symbol: (float(without), float(beside_oxygen))
    for symbol, without, beside_oxygen in (entry.split(":") for entry in _VOLUME_TABLE.split())
}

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

Origin = Literal["exact", "hull", "gas"]

# A reaction fails if it lies this far uphill, in eV an atom, at each of these temperatures.
_MARGIN = 0.1
_JUDGED_AT = (500, 1200, 1900)

# In bar. A gas that air lacks is swept away, and one that is fed in flows pure.
_AIR = {"O1": 0.21, "N1": 0.78, "H2O1": 0.02, "C1O2": 4e-4}
_SWEPT_AWAY = 1e-4
# In eV an atom. Less prints as zero.
_LEVEL = 0.0005


@dataclass(frozen=True)
class ReactionEnergy:
    """The free energy of a reaction, in eV for each atom of its products."""

    # By temperature in kelvin. Empty if it is not known.
    free_energy: dict[int, float]
    # Where each substance's energy came from.
    origins: dict[str, Origin]
    # Why it is not known.
    gap: str | None = None

    @property
    def least(self) -> float:
        """The lowest value at the temperatures that are judged."""
        return min(self.free_energy[temperature] for temperature in _JUDGED_AT)

    @property
    def verdict(self) -> Literal["pass", "fail", "unknown"]:
        return "unknown" if self.gap else "fail" if self.least > _MARGIN else "pass"

    @property
    def onset_k(self) -> int | None:
        """The lowest temperature at which it runs downhill, to 50 K: a floor, not a forecast."""
        if self.free_energy and self.free_energy[TEMPERATURES[0]] <= 0:
            return TEMPERATURES[0]
        for (cold, before), (hot, after) in pairwise(self.free_energy.items()):
            if after <= 0:
                return 50 * round((cold + (hot - cold) * before / (before - after)) / 50)
        return None

    @property
    def reason(self) -> str:
        if self.gap:
            return f"unknown: {self.gap}"
        if self.verdict == "fail":
            span = f"from {_JUDGED_AT[0]} to {_JUDGED_AT[-1]} K"
            return f"uphill by {self.least:.2f} eV/atom or more {span}"
        if max(map(abs, self.free_energy.values())) < _LEVEL:
            return "level: these energies can't tell the target from its precursors"
        if self.onset_k is None:
            return f"uphill by {min(self.free_energy.values()):.3f} eV/atom, within the error"
        if self.onset_k == TEMPERATURES[0]:
            return "downhill at room temperature"
        return f"downhill from about {self.onset_k} K"

    def results(self) -> dict[str, Any]:
        """The same for JSON."""
        curve = [{"temperature_k": t, "ev_per_atom": g} for t, g in self.free_energy.items()]
        return {
            "verdict": self.verdict,
            "free_energy": curve,
            "onset_k": self.onset_k,
            "energies": self.origins,
        }


def unknown_energy(gap: str) -> ReactionEnergy:
    return ReactionEnergy({}, {}, gap)


def reaction_energy(
    equation: Equation, table: PhaseTable, *, inert: bool = False
) -> ReactionEnergy:
    """In air, unless `inert`."""
    fluxes = {f: n for f, n in equation.reactants.items() if f in equation.washed_out}
    changes = [(f, -float(n)) for f, n in equation.reactants.items() if f not in fluxes]
    changes += [(equation.target, 1.0)]
    changes += [(f, float(n - fluxes.get(f, 0))) for f, n in equation.by_products.items()]
    product_atoms = sum(moles * _atoms(formula) for formula, moles in changes if moles > 0)
    total = [0.0] * len(TEMPERATURES)
    origins: dict[str, Origin] = {}
    for formula, moles in (change for change in changes if change[1]):
        # A hydrate counts as the dry salt and water.
        parts = [(formula.anhydrous, moles, moles < 0)]
        if formula.water:
            parts.append((WATER, moles * float(formula.water), False))
        for part, amount, is_fed in parts:
            found = _curve(part, table, is_fed, inert)
            if found is None:
                return unknown_energy(f"no energy for {formula}")
            origins.setdefault(str(formula), found[1])
            atoms = amount * _atoms(part)
            total = [so_far + atoms * each for so_far, each in zip(total, found[0], strict=True)]
    curve = {t: energy / product_atoms for t, energy in zip(TEMPERATURES, total, strict=True)}
    return ReactionEnergy(curve, origins)


def volume_per_atom(shares: Mapping[str, float]) -> float:
    """A solid's volume as a sum over its atoms. `shares` are the elements' atomic fractions."""
    return sum(share * _VOLUMES[symbol]["O" in shares] for symbol, share in shares.items())


@lru_cache(maxsize=8192)
def solid_curve(phase: Phase) -> Curve:
    """By the descriptor of Bartel et al., Nat. Commun. 9, 4168 (2018)."""
    shares = shares_of(phase.name)
    if len(shares) == 1:
        return (0.0,) * len(TEMPERATURES)
    # pymatgen has it too, but only for a crystal structure, which a composition lacks.
    volume = volume_per_atom(shares)
    mass = sum(
        (shares[a] + shares[b]) / (1 / atomic_mass(a) + 1 / atomic_mass(b))
        for a, b in combinations(shares, 2)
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


@cache
def _pymatgen_table(name: str) -> Mapping[str, Mapping[str, float]]:
    # Not through its module, whose import takes two seconds, and whose folder differs by release.
    path = min(Path(str(files("pymatgen.core"))).parent.glob(f"*/data/{name}"))
    table: dict[str, dict[str, float]] = json.loads(path.read_bytes())
    return table


def _is_tabulated(symbol: str) -> bool:
    return symbol in _VOLUMES and symbol in _pymatgen_table("g_els.json")["300"]


def _is_gas(name: str) -> bool:
    return name in _GASES


@cache  # bounded: gases times the few pressures in use
def _gas_curve(name: str, pressure: float) -> Curve:
    """Measured (NIST-JANAF), at a pressure in bar."""
    key = _GASES[name]
    atoms = sum(atoms_of(name).values()) if key else 2
    measured = _pymatgen_table("nist_gas_gf.json")[key] if key else {}
    return tuple(
        (measured.get(str(t), 0.0) + _BOLTZMANN * t * math.log(pressure)) / atoms
        for t in TEMPERATURES
    )


def _atoms(formula: Formula) -> float:
    return sum(map(float, formula.elements.values()))


@lru_cache(maxsize=8192)
def _curve(
    formula: Formula, table: PhaseTable, is_fed: bool, inert: bool
) -> tuple[Curve, Origin] | None:
    def pressure(gas: str) -> float:
        return _SWEPT_AWAY if inert else _AIR.get(gas, _SWEPT_AWAY)

    name = phase_name(formula.elements)
    if _is_gas(name):
        return _gas_curve(name, 1.0 if is_fed and name != "O1" else pressure(name)), "gas"
    if not all(map(_is_tabulated, formula.elements)):
        return None
    if phase := table.exact(name):
        return solid_curve(phase), "exact"
    if not (mixture := table.hull(name)):
        return None
    total = [0.0] * len(TEMPERATURES)
    for phase, share in mixture:
        is_solid = not _is_gas(phase.name)
        curve = solid_curve(phase) if is_solid else _gas_curve(phase.name, pressure(phase.name))
        total = [so_far + share * each for so_far, each in zip(total, curve, strict=True)]
    return tuple(total), "hull"
