"""The hooks that a plugin may implement. Each calls `register` with its classes."""

from collections.abc import Callable

import pluggy

from ..parsers.component import Component, Normalizer, Parser
from ..rewards.base import Reward
from ..rewards.checks.energies import EnergySource

hookspec = pluggy.HookspecMarker("synreason")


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
