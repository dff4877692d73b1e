"""An equation's free energy against temperature."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from .equation import Equation
from .formula import Formula
from .gases import WATER
from .gibbs import TEMPERATURES, Curve, gas_curve, is_gas, is_tabulated, solid_curve
from .phases import PhaseTable, phase_name

Origin = Literal["exact", "hull", "gas"]

# A reaction fails if it lies this far uphill, in eV an atom, at each of these temperatures.
MARGIN = 0.1
JUDGED_AT = (500, 1200, 1900)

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
        return min(self.free_energy[temperature] for temperature in JUDGED_AT)

    @property
    def verdict(self) -> Literal["pass", "fail", "unknown"]:
        return "unknown" if self.gap else "fail" if self.least > MARGIN else "pass"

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
            span = f"from {JUDGED_AT[0]} to {JUDGED_AT[-1]} K"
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


def _atoms(formula: Formula) -> float:
    return sum(map(float, formula.elements.values()))


@lru_cache(maxsize=8192)
def _curve(
    formula: Formula, table: PhaseTable, is_fed: bool, inert: bool
) -> tuple[Curve, Origin] | None:
    def pressure(gas: str) -> float:
        return _SWEPT_AWAY if inert else _AIR.get(gas, _SWEPT_AWAY)

    name = phase_name(formula.elements)
    if is_gas(name):
        return gas_curve(name, 1.0 if is_fed and name != "O1" else pressure(name)), "gas"
    if not all(map(is_tabulated, formula.elements)):
        return None
    if phase := table.exact(name):
        return solid_curve(phase), "exact"
    if not (mixture := table.hull(name)):
        return None
    total = [0.0] * len(TEMPERATURES)
    for phase, share in mixture:
        is_solid = not is_gas(phase.name)
        curve = solid_curve(phase) if is_solid else gas_curve(phase.name, pressure(phase.name))
        total = [so_far + share * each for so_far, each in zip(total, curve, strict=True)]
    return tuple(total), "hull"
