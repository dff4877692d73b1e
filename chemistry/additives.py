"""The amounts that no metal of the target sets: bases, reductants, fuels and solvents."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product

from .formula import Formula
from .gases import (
    AMMONIA,
    CARBON_MONOXIDE,
    HYDROGEN,
    OXYGEN,
    Moles,
    burn_ammonia,
    gases_of,
    is_oxalate,
    surplus_of,
)
from .proportions import Tally
from .redox import is_ammonia, is_reductant, moles_to_reduce, oxygen_of_nitrates, uptake
from .salts import Exchange

# With nothing to reduce, these are the atmosphere and take no part.
_REDUCING_GASES = frozenset({HYDROGEN, AMMONIA, CARBON_MONOXIDE})


@dataclass
class Draft:
    """An equation in the making. Its steps run in the order in which they stand here."""

    target: Formula
    reactants: dict[Formula, Fraction]
    # Precursors whose amount is still open, and those whose amount the user set.
    additives: Sequence[Formula]
    fixed: Collection[Formula]
    volatile: Collection[str]
    inert: bool
    adjustable: set[Formula]
    placeholders: set[Formula]
    salts: Moles = field(default_factory=dict)
    is_reduced_by_ammonia: bool = False

    def supply(self) -> None:
        """Additives make up for what the sources lack: the N of a nitride, the C of a carbide."""
        for additive in self.additives:
            surplus = surplus_of(self.reactants, self.solids)
            needed = (-surplus[s] / n for s, n in additive.elements.items() if s != "O")
            self.reactants[additive] = self.reactants.get(additive, 0) + max([Fraction(), *needed])

    def form_salts(self, exchange: Exchange) -> bool:
        """Add the base, or the acid, that pairs up the spare ions. Whether they all are."""
        carriers = [each for each in self.additives if exchange.elements & each.elements.keys()]
        bases = [each for each in self.additives if exchange.charge(each) > 0]
        tally = exchange.charge if bases else exchange.charge_over_bound
        bases = bases or [each for each in carriers if tally(each) > 0]
        acids = [each for each in self.additives if tally(each) < 0]
        for acid in acids if bases else ():
            if acid in carriers and not self.reactants[acid]:  # a solvent, to be neutralised too
                self.reactants[acid] = Fraction(1)
                self.placeholders.update((acid, *bases))
        if not bases and not acids and self._total(exchange.charge) > 0:
            tally = exchange.charge
            acids = [each for each in self.additives if tally(each) < 0]
        charge = self._total(tally)
        partners = acids if charge > 0 else bases
        for partner in partners:
            self.reactants[partner] -= charge / tally(partner) / len(partners)
        if len(partners) > 1:
            self.placeholders.update(partners)
        self.salts = exchange.salts(self.reactants, self.target)
        # A salt that only passes through is a flux, or a mistake.
        if not self.salts or not all(self.reactants[each] for each in carriers):
            return False
        self.additives = [each for each in self.additives if each not in carriers]
        self.supply()  # NH3 needs water to form NH4Cl
        return not self.lacking()

    def _total(self, tally: Tally) -> Fraction:
        return sum((n * tally(f) for f, n in self.reactants.items()), -Fraction(tally(self.target)))

    def reduce(self) -> None:
        """One reductant takes up the oxygen that would leave as O2."""
        able = [
            each
            for each in self.reactants
            if each.elements.keys() <= set(self.volatile) and each not in self.fixed
            if uptake(each) > 0 and (is_reductant(each) or not self._is_in_air)
        ]
        if not able:
            return
        gases = self.gases()
        # Ammonia beside nitrates is there to precipitate them, and so may oxalic acid be.
        is_needed = "O" not in self.target.elements or gases[OXYGEN] > oxygen_of_nitrates(
            self.reactants
        )
        able = [each for each in able if is_needed or not is_ammonia(each)]
        if gases[OXYGEN] <= 0 or not able:
            return
        # What is weighed in acts before the gas that flows over it.
        reductant = min(able, key=lambda each: (not is_reductant(each), each in _REDUCING_GASES))
        self.reactants[reductant] += moles_to_reduce(reductant, gases, self.target)
        self.is_reduced_by_ammonia = "N" in reductant.elements and not is_oxalate(reductant)
        self.adjustable.add(reductant)
        self.placeholders.discard(reductant)
        if not is_needed:
            self.placeholders.add(reductant)

    def stand_in_for_the_rest(self) -> None:
        """Nothing sets the amount of a fuel or a solvent, so each gets one mole."""
        for additive in self.additives:
            is_oxidant = uptake(additive) < 0 and "O" not in self.target.elements
            if not (self.reactants[additive] or is_oxidant or additive in _REDUCING_GASES):
                self.reactants[additive] = Fraction(1)
                self.placeholders.add(additive)

    def final_gases(self) -> defaultdict[Formula, Fraction]:
        gases = self.gases()
        if gases[OXYGEN] > 0 and gases[AMMONIA]:
            takes_all = self.is_reduced_by_ammonia or "O" not in self.target.elements
            spared = 0 if takes_all else oxygen_of_nitrates(self.reactants)
            burn_ammonia(gases, gases[OXYGEN] - spared)
        # Water or an inert gas that comes out as it went in takes no part.
        for gas, formula in product(gases, self.reactants):
            if gas.elements == formula.elements and formula not in self.fixed:
                common = min(self.reactants[formula], gases[gas])
                self.reactants[formula] -= common
                gases[gas] -= common
        return gases

    def gases(self) -> defaultdict[Formula, Fraction]:
        return gases_of(self.reactants, self.solids, in_air=self._is_in_air)

    def lacking(self) -> list[str]:
        """The elements, oxygen aside, of which the products hold more than the reactants."""
        surplus = surplus_of(self.reactants, self.solids)
        return sorted(symbol for symbol, n in surplus.items() if n < 0 and symbol != "O")

    @property
    def solids(self) -> Moles:
        return {self.target: Fraction(1), **self.salts}

    @property
    def _is_in_air(self) -> bool:
        return "O" in self.target.elements and not self.inert
