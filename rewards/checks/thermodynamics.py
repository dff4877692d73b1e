"""Thermodynamics as a check. As a reward it would pay for unstable precursors."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import Field, InstanceOf, PrivateAttr, field_serializer

from ...chemistry.doped import for_the_host, host_of
from ...chemistry.energetics import ReactionEnergy, reaction_energy, unknown_energy
from ...chemistry.equation import Route, UnbalancedError, solve
from ...chemistry.formula import Formula
from ...chemistry.phases import PhaseTable
from ...chemistry.redox import NO_REDUCTANT
from ...chemistry.sources import VOLATILE_ELEMENTS
from ...chemistry.stoichiometry import load_solver
from ...parsers.component import hookimpl
from ..base import Check, Verdict
from .coverage import ElementSymbol
from .energies import EnergyFile, EnergySource, MaterialsProject, load_energies
from .foreign import given


class Thermodynamics(Check):
    """The reaction is not far uphill at every temperature. One of unknown energy passes."""

    name = "thermodynamics"
    needs_target = True

    # A config gives their names or files, which the registry turns into sources.
    energies: tuple[InstanceOf[EnergySource], ...] = Field(
        default=(MaterialsProject(),), min_length=1
    )
    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    _table: PhaseTable = PrivateAttr()
    _digest: str = PrivateAttr()

    def model_post_init(self, context: object, /) -> None:
        self._table, self._digest = load_energies(self.energies)
        load_solver()

    @field_serializer("energies")
    def _by_their_numbers(self, energies: object) -> str:
        """So that the fingerprint follows a file's content, wherever it lies."""
        return self._digest

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), {name: getattr(self, name) for name in self.model_fields_set})

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        return _verdict(precursors, given(target), self.volatile, self._table)

    def energy(self, precursors: list[Formula], target: Formula, route: Route) -> ReactionEnergy:
        """The free energy behind the verdict."""
        return _energy(precursors, target, route, self._table)


def as_verdict(energy: ReactionEnergy) -> Verdict:
    return Verdict(energy.verdict != "fail", energy.reason)


@lru_cache(maxsize=4096)
def _verdict(
    precursors: frozenset[Formula], target: Formula, volatile: frozenset[str], table: PhaseTable
) -> Verdict:
    reactants = for_the_host(precursors, target)
    return as_verdict(_energy(reactants, host_of(target), Route(volatile), table))


def _energy(
    precursors: list[Formula], target: Formula, route: Route, table: PhaseTable
) -> ReactionEnergy:
    # Oxygen that nothing takes up would have to leave as O2, so that is what is judged.
    for attempt in (route, replace(route, sheds_oxygen=True)):
        try:
            return reaction_energy(solve(precursors, target, attempt), table, inert=route.inert)
        except UnbalancedError as error:
            if str(error) != NO_REDUCTANT:
                break
    return unknown_energy("no reaction balances")


def _restore(kind: type[Thermodynamics], options: dict[str, Any]) -> Thermodynamics:
    return kind(**options)


@hookimpl
def register_rewards(register: Callable[[type[Check]], None]) -> None:
    register(Thermodynamics)


@hookimpl
def register_energies(register: Callable[[type[EnergySource]], None]) -> None:
    register(MaterialsProject)
    register(EnergyFile)
