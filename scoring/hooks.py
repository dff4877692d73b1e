"""The hooks that a plugin may implement. Each calls `register` with what it offers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pluggy

from ..component import Component
from ..parsers.base import Normalizer, Parser
from ..rewards.base import Reward
from ..rewards.energy_sources import EnergySource

hookspec = pluggy.HookspecMarker("synreason")

# A config's keys, or the file that holds them.
Preset = Mapping[str, Any] | Path


@hookspec
def register_normalizers(register: Callable[[type[Normalizer]], None]) -> None:
    """Offer formula normalizers."""


@hookspec
def register_parsers(register: Callable[[type[Parser]], None]) -> None:
    """Offer answer parsers."""


@hookspec
def register_rewards(register: Callable[[type[Reward]], None]) -> None:
    """Offer reward terms and checks."""


@hookspec
def register_energies(register: Callable[[type[EnergySource]], None]) -> None:
    """Offer tables of formation energies for the check `thermodynamics`."""


@hookspec
def register_backends(register: Callable[[type[Component]], None]) -> None:
    """Offer generation back ends for `synreason predict`."""


@hookspec
def register_presets(register: Callable[[str, Preset], None]) -> None:
    """Offer configs by name."""
