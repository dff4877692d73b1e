"""A reward for downhill reactions, from your own table of formation energies."""

import csv
import math
from collections.abc import Callable
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, PositiveFloat, PrivateAttr

import synreason
from synreason import Attempt, Formula

# Other elements count only if the table lists them: burning metals is the steepest way downhill.
_GASES = {"O2": 0.0, "N2": 0.0, "H2": 0.0}
_COLUMNS = ["formula", "kj_per_mol"]


def _read_table(source: object) -> object:
    """A path gives way to its numbers, so that the scorer's fingerprint changes when they do."""
    if not isinstance(source, str | PathLike):
        return source
    try:
        lines = Path(source).read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise ValueError(f"can't read {source} as UTF-8 text: {error}") from None
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines)]
    if not rows or [name.lower() for name in rows[0]] != _COLUMNS:
        raise ValueError(f"{source}: the first line must be {','.join(_COLUMNS)}")
    table: dict[str, str] = {}
    for number, row in enumerate(rows[1:], start=2):
        if not any(row):
            continue
        if len(row) != 2 or row[0] in table:
            raise ValueError(f"{source}, line {number}: expected a new formula and its energy")
        table[row[0]] = row[1]
    return table


class ReactionEnergy(synreason.Reward):
    """How far downhill the listed sets react to the target, from 0 to 1."""

    name = "reaction_energy"
    needs_target = True

    # Formation energies in kJ/mol by formula, or a CSV file of them.
    energies: Annotated[dict[str, float], BeforeValidator(_read_table)]
    # A reaction this far downhill, in kJ per mole of the target's atoms, earns 0.88.
    scale: PositiveFloat = 50.0

    # Per atom, because equal formulas can differ in size: P4O10 is P2O5.
    _per_atom: dict[Formula, float] = PrivateAttr(default_factory=dict)

    def model_post_init(self, context: object, /) -> None:
        for text, energy in self.energies.items():
            formula = synreason.normalize(text)
            if formula in self._per_atom:
                raise ValueError(f"{text} is listed twice; keep one phase of each substance")
            self._per_atom[formula] = energy / _atoms(formula)
        for text, energy in _GASES.items():
            self._per_atom.setdefault(synreason.normalize(text), energy)

    def __call__(self, attempt: Attempt) -> float:
        target = attempt.target
        # Each set counts once, so repeats earn nothing. Nor does the target as its own precursor.
        sets = {c.formulas for c in attempt.candidates if c.formulas and target not in c.formulas}
        if target is None or not sets:
            return 0.0
        energies = (self.reaction_energy(precursors, target) for precursors in sets)
        credits = ((1 - math.tanh(e / self.scale)) / 2 for e in energies if e is not None)
        return math.fsum(credits) / len(attempt.candidates)

    def reaction_energy(self, precursors: frozenset[Formula], target: Formula) -> float | None:
        """In kJ per mole of the target's atoms. None without an equation or an energy."""
        if not self._per_atom.keys() >= {target, *precursors}:
            return None
        equation = synreason.balance(sorted(precursors, key=str), target)
        if equation is None or not self._per_atom.keys() >= equation.by_products.keys():
            return None
        changes = [(target, Fraction(1)), *equation.by_products.items()]
        changes += [(formula, -moles) for formula, moles in equation.reactants.items()]
        total = math.fsum(moles * _atoms(f) * self._per_atom[f] for f, moles in changes)
        return total / _atoms(target)


def _atoms(formula: Formula) -> float:
    return float(sum(formula.elements.values()))


@synreason.hookimpl
def register_rewards(register: Callable[[type[synreason.Reward]], None]) -> None:
    register(ReactionEnergy)
