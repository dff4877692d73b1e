"""A lab's own energies for the check `thermodynamics`, and a check on a reaction's fumes.

Both only rule sets out. Paying for a steeper reaction would teach a model to burn metals.
"""

from collections.abc import Callable

import synreason
from synreason import Formula, Verdict

_KJ_PER_MOL_IN_EV = 96.485


class ReactionEnergy(synreason.EnergySource):
    """Formation energies from measured heats of reaction between known solids."""

    name = "reaction_energy"

    # Formation enthalpies in kJ/mol, by formula.
    known: dict[str, float]
    # For each new solid: the known ones that it was made from, and the heat in kJ for a mole of it.
    measured: dict[str, tuple[list[str], float]] = {}  # noqa: RUF012

    def __call__(self) -> dict[str, float]:
        enthalpies = {synreason.normalize(text): value for text, value in self.known.items()}
        for text, (precursors, heat) in self.measured.items():
            equation = synreason.balance(precursors, text)
            if (
                not equation
                or equation.by_products
                or equation.reactants.keys() - enthalpies.keys()
            ):
                raise ValueError(f"{text} is not a sum of known solids")
            start = sum(moles * enthalpies[each] for each, moles in equation.reactants.items())
            enthalpies[equation.target] = start + heat
        return {
            str(formula): enthalpy / _KJ_PER_MOL_IN_EV / float(sum(formula.elements.values()))
            for formula, enthalpy in enthalpies.items()
        }


class NoFumes(synreason.Check):
    """The reaction gives off nothing that needs a fume hood."""

    name = "no_fumes"
    needs_target = True

    def verdict(self, precursors: frozenset[Formula], target: Formula | None) -> Verdict:
        equation = target and synreason.balance(precursors, target)
        gases = map(str, equation.by_products) if equation else ()
        fumes = sorted({"NO2", "SO2", "CO"}.intersection(gases))
        return Verdict(not fumes, f"gives off {', '.join(fumes) or 'no fumes'}")


@synreason.hookimpl
def register_energies(register: Callable[[type[synreason.EnergySource]], None]) -> None:
    register(ReactionEnergy)


@synreason.hookimpl
def register_rewards(register: Callable[[type[synreason.Reward]], None]) -> None:
    register(NoFumes)
