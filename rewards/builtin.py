"""Registers the built-in rewards, energies and presets, through the hooks that plugins use."""

from collections.abc import Callable
from pathlib import Path

from ..component import hookimpl
from .base import Reward
from .checks import Balanced, Charge, Coverage, ForeignElements, NonDegenerate
from .energy_sources import EnergyFile, EnergySource, MaterialsProject
from .experiments import Atmosphere, KnownFailures, Temperature, YieldRank
from .near_miss import NearMiss
from .plausibility import Distinct, Plausibility
from .precedent import Invention, Overlap, Precedent, Variety
from .rank import ReciprocalRank
from .screening import Hazards, KnownReagents
from .style import Format, Length, Repetition
from .thermodynamics import Thermodynamics

_CHECKS = (Coverage, ForeignElements, Charge, Balanced, NonDegenerate, Thermodynamics)
_SCREENS = (KnownReagents, Hazards)
_TERMS = (ReciprocalRank, NearMiss, Plausibility, Distinct, Format, Length, Repetition)
_DENSE = (Precedent, Overlap, Variety, Invention)
_FROM_ROWS = (YieldRank, KnownFailures, Temperature, Atmosphere)

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}


@hookimpl
def register_rewards(register: Callable[[type[Reward]], None]) -> None:
    for reward in (*_TERMS, *_CHECKS, *_SCREENS, *_DENSE, *_FROM_ROWS):
        register(reward)


@hookimpl
def register_energies(register: Callable[[type[EnergySource]], None]) -> None:
    register(MaterialsProject)
    register(EnergyFile)


@hookimpl
def register_presets(register: Callable[[str, Path], None]) -> None:
    for name, path in PRESETS.items():
        register(name, path)
