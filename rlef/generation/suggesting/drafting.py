"""Each element's likely sources, by the votes of like recipes, and the sets that they make."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ....chemistry.charge import can_be_neutral
from ....chemistry.formula import Formula
from ....chemistry.kinship import holds_target, kinship
from ....chemistry.oxidation_states import HALOGENS
from ....chemistry.sources import AMBIENT_ELEMENTS
from ....parsers.limits import MAX_SET_SIZE
from .library import Floats, Indices, Library
from .salts import ANIONS, Salts, sources
from .substances import Substance, substance

# A set in the making, as places in `Draft.pool`.
Picks = frozenset[int]
Odds = Mapping[int, float]

_SOURCES_EACH = 14
_NEIGHBOURS = 100
_RECIPES_COPIED = 20
# An oxide may leave a salt's anion behind: TiCl4 is still a source of titanium.
_COUNTER_IONS = HALOGENS | {"S"}
# Text mining reads "under nitrogen" as N, which nobody can buy.
_LONE_ATOMS = frozenset(Formula({symbol: 1}) for symbol in HALOGENS | {"H", "N", "O"})
# A route keeps to its kind of source, so each gets a few sets even where those are unlikely.
_ROUTES = (("element",), ("element", "oxygen_free"), ("nitrate",), ("nitrate", "organic"))
_SETS_A_ROUTE = 5
_UNUSUAL = 0.1
# With fewer systems than this behind an element, its salts are built as well. Oxides are
# so well covered that one system is enough.
_THIN = 20


class Draft:
    """The candidate sets for one target. `likeness` is the logarithm of each recipe's weight."""

    def __init__(self, library: Library, target: Formula, likeness: Floats) -> None:
        self.library, self.target, self.likeness = library, target, likeness
        # Anions come last, since the cations' sources may already have brought them.
        self.slots = sorted(target.elements.keys() - {"O"}, key=lambda s: (_is_anion(s), s))
        self.support = count_support(library, target, np.isfinite(likeness))
        self.pool: list[Substance] = []
        self._places: dict[Formula, int] = {}
        self._holders: defaultdict[str, set[int]] = defaultdict(set)
        voted = {slot: self._voted(slot) for slot in self.slots}
        self.built = {slot: self._built(slot, voted[slot]) for slot in self.slots}
        self._odds = {slot: self._likeliest(slot, voted[slot]) for slot in self.slots}
        self.neighbours = highest(likeness, _NEIGHBOURS)

    def doubt(self, slot: str) -> float:
        """The share of an element's odds that goes to built salts: they count as one system."""
        return 1 / (1 + self.support[slot])

    @cached_property
    def salt_sets(self) -> list[Picks]:
        if not self.target.elements.keys() & ANIONS.keys() - {"O"}:
            return []
        fitting = (each for each in self._salts.sets() if all(map(self._fits, each)))
        return [frozenset(map(self._place, sorted(each, key=str))) for each in fitting]

    def sets(self, width: int) -> list[Picks]:
        """The `width` likeliest combinations of sources, each route's best, and like recipes."""
        found = self._complete(frozenset(), self._odds, width)
        for route in _ROUTES:
            odds = {slot: self._keeping_to(route, each) for slot, each in self._odds.items()}
            found += self._complete(frozenset(), odds, _SETS_A_ROUTE)
        for start in dict.fromkeys(self._copies()):
            found += self._complete(start, self._odds, 1)
        found += self.salt_sets
        # A salt beside its own hydrate is one precursor twice.
        dry = [kinship(each.formula).dry for each in self.pool]
        return [
            each
            for each in dict.fromkeys(found)
            if 0 < len(each) == len({dry[place] for place in each}) <= MAX_SET_SIZE
        ]

    @cached_property
    def _salts(self) -> Salts:
        return Salts(self.target)

    def _voted(self, slot: str) -> Odds:
        """The shares of the vote, among the sources that could serve the target."""
        shares = self.library.votes(slot, self.likeness)
        return {
            self._place(precursor): float(shares[number])
            for number in highest(shares, 2 * _SOURCES_EACH).tolist()
            if shares[number] and self._fits(precursor := self.library.precursors[number])
        }

    def _built(self, slot: str, voted: Odds) -> Odds:
        """The odds of the sources that chemistry alone suggests."""
        odds: defaultdict[int, float] = defaultdict(float)
        is_thin = self.support[slot] < (1 if named_anions(self.target) == ["O"] else _THIN)
        is_served = any(self.pool[place].supplies <= self.target.elements.keys() for place in voted)
        if is_thin or not is_served:
            salts = self._salts.of(slot)
            for salt in filter(self._fits, salts):
                odds[self._place(salt)] += self.doubt(slot) / len(salts)
        if _is_anion(slot) or "O" not in self.target.elements:
            for source in filter(self._fits, sources(slot, self.target)):
                odds[self._place(source)] += self.doubt(slot) * _UNUSUAL
        return odds

    def _likeliest(self, slot: str, voted: Odds) -> Odds:
        odds = defaultdict(float, self.built[slot])
        for place, share in voted.items():
            odds[place] += share * max(1 - self.doubt(slot), _UNUSUAL)
        return dict(heapq.nlargest(_SOURCES_EACH, odds.items(), key=itemgetter(1)))

    def _copies(self) -> Iterator[Picks]:
        """What the nearest recipes used that could serve the target."""
        for number in self.neighbours[:_RECIPES_COPIED].tolist():
            used = [self.library.precursors[n] for n in self.library.members[number] if n >= 0]
            yield frozenset(self._place(each) for each in used if self._fits(each))

    def _fits(self, precursor: Formula) -> bool:
        """Leaves out the target itself, the literature's typos, and sources of other elements."""
        if precursor in self._places:
            return True
        supplies, wanted = substance(precursor).supplies, self.target.elements.keys()
        return (
            supplies - wanted <= (_COUNTER_IONS if "O" in wanted else set())
            and (not supplies.isdisjoint(wanted) if supplies else bool(precursor.elements))
            and precursor not in _LONE_ATOMS
            and can_be_neutral(precursor)
            and not holds_target([precursor], self.target)
        )

    def _place(self, precursor: Formula) -> int:
        place = self._places.setdefault(precursor, len(self.pool))
        if place == len(self.pool):
            self.pool.append(substance(precursor))
            for symbol in precursor.elements:
                self._holders[symbol].add(place)
        return place

    def _keeping_to(self, route: Collection[str], odds: Odds) -> Odds:
        return {place: p for place, p in odds.items() if self.pool[place].family in route} or odds

    def _complete(self, start: Picks, odds: Mapping[str, Odds], width: int) -> list[Picks]:
        """A beam search that gives `start` a source of each element."""
        beam = {start: 1.0}
        for slot in self.slots:
            choices = list(odds[slot].items())[: width + 1]
            # The salts may hold too little of an anion, which can then be added on its own.
            top_ups = [
                (place, share * _UNUSUAL)
                for place, share in choices
                if _is_anion(slot) and self.pool[place].supplies <= {slot}
            ]
            # Papers on oxides often leave the gas out.
            may_go_unlisted = slot in AMBIENT_ELEMENTS and "O" in self.target.elements
            grown: defaultdict[Picks, float] = defaultdict(float)
            for picks, chance in beam.items():
                if is_brought := not self._holders[slot].isdisjoint(picks):
                    grown[picks] += chance
                elif may_go_unlisted:
                    grown[picks] += chance * _UNUSUAL
                for place, share in top_ups if is_brought else choices:
                    if place not in picks:
                        grown[picks | {place}] += chance * share
            beam = dict(heapq.nlargest(width, grown.items(), key=itemgetter(1)))
        return list(beam)


def count_support(library: Library, target: Formula, counted: NDArray[np.bool_]) -> dict[str, int]:
    """For each element but oxygen, how many systems hold it along with the target's anions."""
    alike = counted & (library.holding("O") == ("O" in target.elements))
    for anion in named_anions(target):
        alike &= library.holding(anion)
    return {
        symbol: int(np.count_nonzero(np.bincount(library.systems[alike & library.holding(symbol)])))
        for symbol in target.elements.keys() - {"O"}
    }


def named_anions(target: Formula) -> list[str]:
    """Those that make the target an oxide, a chloride and so on. H and Te are as often cations."""
    return [symbol for symbol in ANIONS if symbol in target.elements and symbol not in ("H", "Te")]


def highest(values: Floats, n: int) -> Indices:
    """The places of the `n` highest finite values, highest first and in a fixed order."""
    least = np.partition(values, -n)[-n] if n < len(values) else -np.inf
    places = np.flatnonzero((values >= least) & np.isfinite(values))
    return places[np.argsort(-values[places], kind="stable")][:n]


def _is_anion(symbol: str) -> bool:
    return symbol in ANIONS or symbol == "C"
