"""The amounts that no metal of the target sets: those of oxidants, bases, reductants and fuels."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product

from .by_products import (
    AMMONIA,
    CARBON_MONOXIDE,
    HYDROGEN,
    OXYGEN,
    WATER,
    Moles,
    acetates_in,
    burn_ammonia,
    gases_of,
    is_ammonia,
    is_organic,
    is_oxalate,
    is_reductant,
    moles_to_reduce,
    nitrogen_by_origin,
    oxygen_of_nitrates,
    surplus_of,
    uptake,
)
from .exchange import (
    Exchange,
    burning_anions,
    holds_fuel,
    is_acid,
    is_oxidant,
    oxygen_demand,
    precipitants,
)
from .formula import Amount, Formula
from .proportions import Tally
from .sources import AMBIENT_ELEMENTS, supplies

# With nothing to reduce, these are the atmosphere and take no part.
REDUCING_GASES = frozenset({HYDROGEN, AMMONIA, CARBON_MONOXIDE})

_PEROXIDE = Formula({"H": 2, "O": 2})


@dataclass
class OpenEquation:
    """An equation that so far has only the amounts of its sources."""

    target: Formula
    reactants: dict[Formula, Fraction]
    # Precursors whose amount is still open, those whose amount the user set, and those that the
    # user called reductants.
    additives: Sequence[Formula]
    fixed: Collection[Formula]
    reductants: Collection[Formula]
    # The elements that may leave as gases, and all whose amount the target doesn't set.
    volatile: Collection[str]
    leaving: Collection[str]
    inert: bool
    # Sources that share an element, so that the target's proportions leave their amounts open.
    split: Collection[Formula]
    adjustable: set[Formula]
    placeholders: set[Formula]
    salts: Moles = field(default_factory=dict)
    is_reduced_by_ammonia: bool = False
    # The O2 that it would take to burn the H2 which hydrides give off.
    hydride_oxygen: Amount = 0
    # The O2 that H2O2 gives off as a reductant.
    peroxide_oxygen: Amount = 0
    # Ammonia, or the like, that only sets the pH.
    buffers: Collection[Formula] = ()

    def settle(self, exchange: Exchange | None) -> bool:
        """Give every additive its amount. Whether that could be done."""
        sources, listed = [*self.reactants], self.additives
        oxidants = [each for each in listed if is_oxidant(each)]
        self._supply([each for each in listed if each not in oxidants])
        self._oxidise(oxidants, exchange)
        self._supply(oxidants)
        if exchange:
            self._spend(exchange.reductants)
            spent = [each for each in listed if each not in self.additives]
            # Salts form from what the sources leave, and not between two additives.
            if not (spent or exchange.oxides or any(map(exchange.holds_ions, sources))):
                return False
            if not self._form_salts(exchange, listed):
                return False
        self._reduce()
        if exchange and self.gases()[OXYGEN] != self.peroxide_oxygen:
            if exchange.in_solution:
                return False
            # The ions alone have set these, and the electrons would have them otherwise.
            self.placeholders.update(self.split)
            if self.gases()[OXYGEN] > oxygen_of_nitrates(self.reactants):
                self.placeholders.update(filter(_is_oxidisable_acid, listed))
        self._doubt_precipitants(exchange, listed)
        self._stand_in_for_the_rest()
        # Glucose seldom goes all the way to CO2, and a hydride loses some of its hydrogen.
        self.placeholders.update(
            each for each in self.reductants if len(each.elements) > 1 and not is_reductant(each)
        )
        return True

    def _supply(self, additives: Sequence[Formula]) -> None:
        """Additives make up for what the sources lack: the N of a nitride, the C of a carbide."""
        for additive in additives:
            surplus = surplus_of(self.reactants, self.solids)
            short = {s for s in additive.elements if s != "O" and surplus[s] < 0}
            needed = max((-surplus[s] / additive.elements[s] for s in short), default=Fraction())
            self.reactants[additive] = self.reactants.get(additive, 0) + needed
            rivals = (f for f in additives if f != additive and f.elements.keys() != {"N"})
            if short == {"H"}:
                is_open = is_organic(additive) or is_oxidant(additive)
                is_open = is_open or (bool(self.salts) and additive not in (WATER, HYDROGEN))
            else:
                is_open = any(each.elements.keys() & short - {"H"} for each in rivals)
            if is_open:
                self.placeholders.add(additive)

    def _oxidise(self, oxidants: Sequence[Formula], exchange: Exchange | None) -> None:
        """Oxidants take the electrons that O2 would otherwise take."""
        if not oxidants:
            return
        as_salts = exchange is not None
        self.reactants |= dict.fromkeys(oxidants, Fraction())
        fuels = [f for f in self.reactants if is_organic(f) and not (as_salts and acetates_in(f))]
        if not any(self.reactants[each] for each in fuels):
            demand = oxygen_demand(self.leaving, 4, as_salts=as_salts)
            electrons = self._total(demand)
            self._share(electrons, {each: demand(each) for each in oxidants})
            # Permanganate is the stronger, and turns the peroxide into O2.
            if electrons < 0 and exchange and exchange.oxides and oxidants == [_PEROXIDE]:
                self._share(electrons, {_PEROXIDE: 2})
                self.peroxide_oxygen = self.reactants[_PEROXIDE]
            self.placeholders.update(oxidants if fuels else ())

    def _spend(self, reductants: Collection[Formula]) -> None:
        """A metal, or the like, gives the electrons that the sources lack."""
        spent = [each for each in self.additives if each in reductants and supplies(each)]
        # Their hydrogen is taken to leave as H2, though some of it may reduce too.
        hydrogen = {f: f.elements.get("H", 0) for f in spent if "O" not in f.elements}
        demand = oxygen_demand(self.leaving, 4, as_salts=True)

        def gives(formula: Formula) -> Amount:
            return demand(formula) - hydrogen.get(formula, 0)

        if spent:
            self._share(
                self._total(gives), {each: gives(each) for each in spent if gives(each) > 0}
            )
            self.hydride_oxygen = sum(self.reactants[f] * n / 4 for f, n in hydrogen.items())

    def _share(self, electrons: Fraction, each_gives: dict[Formula, Amount]) -> None:
        """Settle the additives that cancel those electrons, in equal parts."""
        able = [each for each, given in each_gives.items() if electrons * given < 0]
        for each in able:
            self.reactants[each] -= electrons / each_gives[each] / len(able)
        self.adjustable.update(able)
        self.placeholders.update(able if len(able) > 1 else ())
        self.additives = [each for each in self.additives if each not in able]

    def _form_salts(self, exchange: Exchange, listed: Sequence[Formula]) -> bool:
        """Add the base, or the acid, that pairs up the spare ions. Whether they all are."""
        if exchange.has_water and any(map(is_oxidant, self.additives)):
            return False  # it oxidises nothing, so it is no sign of a solution
        carriers = [each for each in self.additives if exchange.elements & each.elements.keys()]
        bases = [each for each in self.additives if exchange.charge(each) > 0]
        tally = exchange.charge if bases else exchange.charge_over_bound
        bases = bases or [each for each in carriers if tally(each) > 0]
        acids = [each for each in self.additives if tally(each) < 0]
        if not bases and not acids and self._total(exchange.charge) > 0:
            tally = exchange.charge
            acids = [each for each in self.additives if tally(each) < 0]
        # An acid that only dissolves is neutralised too, or stays in the solution.
        stays = exchange.has_water and self._total(tally) <= 0
        for acid in acids:
            if not self.reactants[acid] and (
                acid in carriers if bases else stays and is_acid(acid)
            ):
                self.reactants[acid] = Fraction(1)
                self.placeholders.update((acid, *bases))
        charge = self._total(tally)
        partners = acids if charge > 0 else bases
        for partner in partners:
            self.reactants[partner] -= charge / tally(partner) / len(partners)
        if len(partners) > 1 or (charge < 0 and any(map(_is_base, {*listed} - {*partners}))):
            self.placeholders.update(partners)
        self.salts = exchange.salts(self.reactants, self.target)
        if not self.salts:
            return False
        # NH3 needs water to form NH4Cl, and CuSO4 needs H2S once its own sulfur is in the acid.
        neutral = [f for f in self.additives if f not in carriers or not exchange.holds_ions(f)]
        self._supply(sorted(neutral, key=lambda each: (each not in carriers, each != WATER)))
        if exchange.oxides and WATER in neutral:
            oxygen = surplus_of(self.reactants, self.solids)["O"]
            self.reactants[WATER] += max(Fraction(), -oxygen)
        self.additives = [each for each in self.additives if each not in carriers]
        # A salt that only passes through is a flux, or a mistake.
        return all(self.reactants[each] for each in carriers) and not self.lacking()

    def _total(self, tally: Tally) -> Fraction:
        return sum((n * tally(f) for f, n in self.reactants.items()), -Fraction(tally(self.target)))

    def _reduce(self) -> None:
        """One reductant takes up the oxygen that would leave as O2."""
        able = [
            each
            for each in self.reactants
            if each.elements.keys() <= set(self.volatile) and each not in self.fixed
            if uptake(each) > 0 and (self._is_meant_to_reduce(each) or not self._is_in_air)
        ]
        if not able:
            return
        gases = self.gases()
        # Ammonia beside nitrates is there to precipitate them, and so may oxalic acid be.
        is_needed = "O" not in self.target.elements or gases[OXYGEN] > oxygen_of_nitrates(
            self.reactants
        )
        able = [f for f in able if is_needed or not is_ammonia(f) or f in self.reductants]
        if gases[OXYGEN] <= 0 or not able:
            return
        # What is weighed in acts before the gas that flows over it.
        reductant = min(
            able,
            key=lambda f: (f not in self.reductants, not is_reductant(f), f in REDUCING_GASES),
        )
        self.reactants[reductant] += moles_to_reduce(reductant, gases, self.target)
        self.is_reduced_by_ammonia = "N" in reductant.elements and not is_oxalate(reductant)
        self.adjustable.add(reductant)
        if reductant in REDUCING_GASES or reductant not in self.split:
            self.placeholders.discard(reductant)
        rivals = [f for f in able if f in self.additives and f != reductant]
        if reductant not in REDUCING_GASES:
            rivals = [each for each in rivals if each not in REDUCING_GASES]
        if rivals or not is_needed:
            self.placeholders.add(reductant)

    def _is_meant_to_reduce(self, formula: Formula) -> bool:
        is_chalcogen = formula.elements.keys() in ({"S"}, {"Se"})
        return is_reductant(formula) or (is_chalcogen and formula in self.additives)

    def _doubt_precipitants(self, exchange: Exchange | None, listed: Sequence[Formula]) -> None:
        """Their amount holds only where they take up every anion, and nothing else takes them."""
        if not (bases := precipitants(listed, self.target)):
            return
        is_free = burning_anions(self.reactants).difference(exchange.bound if exchange else ())
        is_acidic = any(is_acid(f) and not self.reactants[f] for f in listed)
        idle = [each for each in bases if not self.reactants[each]]
        is_spare = idle and (exchange or any(map(is_organic, self.reactants)))
        if is_free or is_acidic or is_spare or holds_fuel(self.reactants, self.target):
            self.buffers = idle
            self.placeholders.update(bases)

    def _stand_in_for_the_rest(self) -> None:
        """Nothing sets the amount of a fuel or a solvent, so each gets one mole."""
        for additive in self.additives:
            gives_oxygen = uptake(additive) < 0 and "O" not in self.target.elements
            is_atmosphere = additive in REDUCING_GASES and additive not in self.buffers
            if not (self.reactants[additive] or gives_oxygen or is_atmosphere):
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
            if gas.elements == formula.elements and formula not in (*self.fixed, *self.buffers):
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
        is_reducing = self.inert or any(each in self.reactants for each in self.reductants)
        return "O" in self.target.elements and not is_reducing


def _is_base(formula: Formula) -> bool:
    """Ammonia, its carbonates, or urea."""
    ammonium, nitrate = nitrogen_by_origin(formula)
    return bool(ammonium and not nitrate) and formula.elements.keys() <= AMBIENT_ELEMENTS


def _is_oxidisable_acid(formula: Formula) -> bool:
    """Beside it an oxidant may give off the halogen rather than O2, and then takes more of it."""
    return formula.elements.keys() <= {"H", "Cl", "Br", "I"}
