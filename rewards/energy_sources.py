"""Where formation energies come from."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Real
from pathlib import Path

from ..chemistry.formula import Formula, FormulaError
from ..chemistry.materials_project import (
    materials_project,
    pinned_column,
)
from ..chemistry.phases import Phase, PhaseTable, phase_name
from ..component import Component
from ..errors import InputError, PluginError
from ..files.reading import read_rows
from ..files.text import excerpt
from ..parsers.formulas.grammar import read_formula
from ..parsers.formulas.spelling import Spelling

_KJ_PER_MOL_IN_EV = 96.485
# No compound comes near it, so a larger value is in other units, or is a total energy.
_MOST_EV_PER_ATOM = 5.0


@dataclass(frozen=True)
class Energies:
    """One source's phases. Equal digests mean equal numbers."""

    digest: str
    phases: Mapping[str, Phase] = field(compare=False)
    # Those that may be on a hull, and whether no others are, as in a whole database.
    stable: Sequence[str] = field(compare=False)
    is_complete: bool = field(default=False, compare=False)


class EnergySource(Component):
    """A table of formation energies for the check `thermodynamics`."""

    @abstractmethod
    def __call__(self) -> Mapping[str, float]:
        """Return formation energies of solids at 0 K, in eV an atom, by formula."""

    def energies(self) -> Energies:
        """The checked table. Of several forms of one composition, the stablest counts."""
        try:
            given = self()
        except InputError:
            raise
        except Exception as error:
            raise PluginError(f"the energies {self.name!r} failed: {error}") from error
        try:
            ordered = sorted((_phase(text, energy) for text, energy in given.items()), reverse=True)
        except (AttributeError, InputError, TypeError) as error:
            raise PluginError(f"the energies {self.name!r} failed: {error}") from error
        phases = {phase.name: phase for phase in ordered}
        return Energies(hashlib.sha256(repr(phases).encode()).hexdigest(), phases, [*phases])

    def __hash__(self) -> int:
        return hash(type(self))


class MaterialsProject(EnergySource):
    """85,014 compositions from the Materials Project, downloaded once."""

    name = "materials_project"

    def __call__(self) -> Mapping[str, float]:
        return dict(pinned_column("Ef"))

    def energies(self) -> Energies:
        if type(self).__call__ is not MaterialsProject.__call__:
            return super().energies()
        return Energies("Materials Project", *materials_project(), is_complete=True)


class EnergyFile(EnergySource):
    """Your own file, with the columns `formula`, and `ev_per_atom` or `kj_per_mol`."""

    name = "file"

    path: Path

    def __call__(self) -> Mapping[str, float]:
        energies: dict[str, float] = {}
        for row in read_rows(self.path, ["formula", ("ev_per_atom", "kj_per_mol")]):
            text, per_atom, per_mole = map(row.text, ("formula", "ev_per_atom", "kj_per_mol"))
            if bool(per_atom) == bool(per_mole):
                raise row.error("give one energy, as ev_per_atom or as kj_per_mol")
            try:
                energy = float((per_atom or per_mole).replace("−", "-").replace(",", "."))
            except ValueError:
                raise row.error(f"{excerpt(per_atom or per_mole)} is not a number") from None
            if per_mole and "," in per_mole and len(per_mole.rpartition(",")[2]) == 3:
                raise row.error(f"the comma in {per_mole!r} could mark decimals or thousands")
            try:
                if per_mole:
                    energy /= _KJ_PER_MOL_IN_EV * float(sum(_read(text).elements.values()))
                _phase(text, energy)
            except InputError as error:
                raise row.error(str(error)) from None
            energies[text] = min(energy, energies.get(text, math.inf))
        return energies


@lru_cache(maxsize=4)
def joined_table(layers: tuple[Energies, ...]) -> PhaseTable:
    """Later sources replace earlier ones' entries. Only with a complete one is there a hull."""
    phases = {name: phase for layer in layers for name, phase in layer.phases.items()}
    stable = dict.fromkeys(name for layer in layers for name in layer.stable)
    return PhaseTable(phases, stable if any(layer.is_complete for layer in layers) else ())


def _phase(text: str, energy: float) -> Phase:
    if not isinstance(energy, Real) or not abs(energy) <= _MOST_EV_PER_ATOM:
        raise InputError(f"{excerpt(energy)} for {excerpt(text)} is no formation energy in eV/atom")
    formula = _read(text)
    if formula.water or formula.unknown_water:
        raise InputError(f"{formula} would count as its dry salt and water: list the dry salt")
    return Phase(phase_name(formula.elements), float(energy))


def _read(text: str) -> Formula:
    try:
        return read_formula(Spelling()(text))
    except FormulaError as error:
        raise InputError(f"can't read {excerpt(text)}: {error}") from None
