"""Thermodynamics as a check. As a reward it would favour unstable precursors."""

from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import (
    Field,
    InstanceOf,
    PrivateAttr,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from ..chemistry.by_products import NO_REDUCTANT
from ..chemistry.energetics import ReactionEnergy, reaction_energy, unknown_energy
from ..chemistry.equation import Route, UnbalancedError, solve
from ..chemistry.formula import Formula, host_of
from ..chemistry.phases import PhaseTable
from ..chemistry.proportions import load_solver
from ..chemistry.sources import VOLATILE_ELEMENTS, for_the_host
from ..component import Choice
from ..files.settings import validate
from .base import Check, Synthesis, Verdict
from .checks import ElementSymbol, given
from .energy_sources import EnergyFile, EnergySource, MaterialsProject, joined_table


class Thermodynamics(Check):
    """The reaction is not far uphill at every temperature. One of unknown energy passes."""

    name = "thermodynamics"
    revision = 2
    needs_target = True
    # It downloads its energies, so it waits to be asked for.
    in_verify = False

    energies: tuple[InstanceOf[EnergySource], ...] = Field(
        default=(MaterialsProject(),), min_length=1
    )
    volatile: frozenset[ElementSymbol] = VOLATILE_ELEMENTS

    _table: PhaseTable = PrivateAttr()
    _digest: str = PrivateAttr()

    @field_validator("energies", mode="before")
    @classmethod
    def _from_names(cls, given: Any, info: ValidationInfo) -> tuple[EnergySource, ...]:
        """A config gives each as a file, or as a name, which the registry in the context knows."""

        def source(one: Any) -> Any:
            if isinstance(one, PathLike) or (isinstance(one, str) and Path(one).suffix):
                return EnergyFile(path=Path(one))
            if isinstance(one, EnergySource) or info.context is None:
                return one
            choice = validate(Choice, one, "energies")
            return info.context.energies.build(choice.name, choice.options)

        return tuple(map(source, given if isinstance(given, list | tuple) else [given]))

    def model_post_init(self, context: object, /) -> None:
        layers = tuple(source.energies() for source in self.energies)
        self._table, self._digest = joined_table(layers), " ".join(each.digest for each in layers)
        load_solver()

    @field_serializer("energies")
    def _by_their_numbers(self, energies: object) -> str:
        """So that the fingerprint follows a file's content, wherever it lies."""
        return self._digest

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), {name: getattr(self, name) for name in self.model_fields_set})

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        return _verdict(precursors, given(target), self.volatile, self._table)

    def verify(self, synthesis: Synthesis) -> Verdict:
        return _as_verdict(self.energy(synthesis))

    def energy(self, synthesis: Synthesis) -> ReactionEnergy:
        """The free energy behind the verdict."""
        if not synthesis.target.has_amounts:
            return unknown_energy("the target's amounts are open")
        return _energy([*synthesis.weighed], synthesis.target.formula, synthesis.route, self._table)


def _as_verdict(energy: ReactionEnergy) -> Verdict:
    return Verdict(energy.verdict != "fail", energy.reason)


@lru_cache(maxsize=4096)
def _verdict(
    precursors: frozenset[Formula], target: Formula, volatile: frozenset[str], table: PhaseTable
) -> Verdict:
    reactants = for_the_host(precursors, target)
    return _as_verdict(_energy(reactants, host_of(target), Route(volatile), table))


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
