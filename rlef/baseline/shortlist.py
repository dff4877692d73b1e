"""Each element's likely sources, by the votes of like recipes, and the sets that they make."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from ...chemistry.elements import HALOGENS
from ...chemistry.formula import Formula
from ...chemistry.sources import AMBIENT_ELEMENTS, holds_target
from .library import ROUTES, Floats, Indices, Library, Substance
from .salts import ANIONS, Salts, sources

# A set in the making, with a bit for each of its places in `Shortlist.pool`.
Picks = int
Odds = Mapping[Substance, float]
# A slot's sources with their odds, likeliest first.
_Choices = Sequence[tuple[Picks, float]]

# Recipes vote by their weights, by a low power of those, and by their squares.
SHARPNESS = ("votes", "wide_votes", "near_votes")
_WIDE = 0.3
_SOURCES_EACH = 14
_NEIGHBOURS = 100
_RECIPES_COPIED = 20
# An oxide may leave a salt's anion behind: TiCl4 is still a source of titanium.
_COUNTER_IONS = HALOGENS | {"S"}
_ANIONS = frozenset([*ANIONS, "C"])
# A route keeps to its kind of source, so each gets a few sets even where those are unlikely.
_ROUTES = (("element",), ("element", "oxygen_free"), ("nitrate",), ("nitrate", "organic"))
_SETS_A_ROUTE = 5
_UNUSUAL = 0.1
# With fewer systems than this behind an element, its salts are built as well. Oxides are
# so well covered that one system is enough.
_THIN = 20
_CHANCE = itemgetter(1)


class Shortlist:
    """The candidate sets for one target.

    `likeness` is the logarithm of each recipe's weight, and -inf in the systems `left_out`.
    """

    def __init__(
        self, library: Library, target: Formula, likeness: Floats, left_out: Collection[int] = ()
    ) -> None:
        self.library, self.target = library, target
        self._wanted = wanted = frozenset(target.elements)
        self._allowed = wanted | _COUNTER_IONS if "O" in wanted else wanted
        # Anions come last, since the cations' sources may already have brought them.
        self.slots = sorted(wanted - {"O"}, key=lambda s: (s in _ANIONS, s))
        self.support = count_support(library, target, left_out)
        self.pool: list[Substance] = []
        self._picks: dict[Substance, Picks] = {}
        self._holders = dict.fromkeys(wanted, 0)
        near = highest(likeness, _NEIGHBOURS)
        # Weights go by the nearest recipe's, or those of an unusual target would all be 0.
        self.best = float(likeness[near[0]]) if len(near) else 0.0
        halves = (likeness - self.best) / 2
        roots = np.exp(halves)
        weights = np.empty((len(SHARPNESS), len(likeness)), likeness.dtype)
        np.square(roots, out=weights[0])
        np.exp(2 * _WIDE * halves, out=weights[1])
        np.square(weights[0], out=weights[2])
        self.votes = {slot: library.ballots[slot].shares(weights) for slot in self.slots}
        self.by_route = np.bincount(library.routes, weights[0], ROUTES)
        # The square roots of the weights. Recipes without any fill the neighbours up.
        self.neighbours, self.roots = np.zeros(_NEIGHBOURS, int), np.zeros(_NEIGHBOURS)
        self.neighbours[: len(near)], self.roots[: len(near)] = near, roots[near]
        self.all_roots = float(roots.sum())
        self._copied = near[:_RECIPES_COPIED].tolist()

        self.built: dict[str, Odds] = {}
        self._odds = [self._likeliest(slot) for slot in self.slots]
        self._choices: list[_Choices] = [[each[:2] for each in odds] for odds in self._odds]

    def members(self, picks: Picks) -> list[Substance]:
        found = []
        while picks:
            found.append(self.pool[place := picks.bit_length() - 1])
            picks ^= 1 << place
        return found

    def doubt(self, slot: str) -> float:
        """The share of an element's odds that goes to built salts: they count as one system."""
        return 1 / (1 + self.support[slot])

    @cached_property
    def salt_sets(self) -> list[Picks]:
        if not self._wanted & ANIONS.keys() - {"O"}:
            return []
        sets = ([*map(self.library.substance, sorted(s, key=str))] for s in self._salts.sets())
        return [sum(map(self._pick, each)) for each in sets if all(map(self._fits, each))]

    def sets(self, width: int) -> list[Picks]:
        """The `width` likeliest combinations of sources, each route's best, and like recipes."""
        found = self._complete(0, self._choices, width)
        for odds, _ in groupby(map(self._keeping_to, _ROUTES)):
            found += self._complete(0, odds, _SETS_A_ROUTE)
        # What the nearest recipes used that could serve the target.
        nearest = (self.library.used[n] for n in self._copied)
        for start in dict.fromkeys([sum(map(self._pick, used)) for used in nearest]):
            if start not in found:
                found += self._complete(start, self._choices, 1)
        return [each for each in dict.fromkeys(found + self.salt_sets) if each]

    @cached_property
    def _salts(self) -> Salts:
        return Salts(self.target)

    def _likeliest(self, slot: str) -> list[tuple[Picks, float, str]]:
        """By the shares of the vote, among the sources that could serve the target."""
        known, shares = self.library.ballots[slot].sources, self.votes[slot][0]
        order = (-shares).argsort(kind="stable")[: 2 * _SOURCES_EACH].tolist()
        share_of, trust = shares.tolist(), max(1 - self.doubt(slot), _UNUSUAL)
        voted = (
            (known[n], share_of[n] * trust) for n in order if share_of[n] and self._fits(known[n])
        )
        best = list(islice(voted, _SOURCES_EACH))
        is_served = any(source.supplies <= self._wanted for source, _ in best)
        self.built[slot] = self._built(slot, is_served)
        if odds := dict(self.built[slot]):
            for source, share in (*best, *voted):
                odds[source] = odds.get(source, 0) + share
            best = sorted(odds.items(), key=_CHANCE, reverse=True)[:_SOURCES_EACH]
        return [(self._picks.get(each) or self._add(each), p, each.family) for each, p in best]

    def _built(self, slot: str, is_served: bool) -> Odds:
        """The odds of the sources that chemistry alone suggests."""
        odds: defaultdict[Substance, float] = defaultdict(float)
        is_thin = self.support[slot] < _THIN and (
            not self.support[slot] or named_anions(self.target) != ["O"]
        )
        if is_thin or not is_served:
            salts = self._salts.of(slot)
            for salt in filter(self._fits, map(self.library.substance, salts)):
                odds[salt] += self.doubt(slot) / len(salts)
        if slot in _ANIONS or "O" not in self._wanted:
            plain = map(self.library.substance, sources(slot, self.target))
            for source in filter(self._fits, plain):
                odds[source] += self.doubt(slot) * _UNUSUAL
        return odds

    def _fits(self, source: Substance) -> bool:
        """Leaves out the target itself, the literature's typos, and sources of other elements."""
        supplies = source.supplies
        return (
            supplies <= self._allowed
            and not (supplies and supplies.isdisjoint(self._wanted))
            and source.is_sound
            and not (source.symbols == self._wanted and holds_target([source.formula], self.target))
        )

    def _pick(self, source: Substance) -> Picks:
        """The set of that source alone, which is empty if it doesn't fit."""
        if (pick := self._picks.get(source)) is None:
            pick = self._picks[source] = self._add(source) if self._fits(source) else 0
        return pick

    def _add(self, source: Substance) -> Picks:
        pick = self._picks[source] = 1 << len(self.pool)
        self.pool.append(source)
        for symbol in source.symbols & self._wanted:
            self._holders[symbol] |= pick
        return pick

    def _keeping_to(self, route: Collection[str]) -> list[_Choices]:
        return [
            [(pick, share) for pick, share, family in odds if family in route] or likeliest
            for odds, likeliest in zip(self._odds, self._choices, strict=True)
        ]

    def _complete(self, start: Picks, odds: Sequence[_Choices], width: int) -> list[Picks]:
        """A beam search that gives `start` a source of each element."""
        beam = [(start, 1.0)]
        for slot, choices in zip(self.slots, odds, strict=True):
            holders = self._holders[slot]
            if slot in _ANIONS:
                grown = self._with_anion(beam, slot, choices[: width + 1])
            elif start & holders:
                continue
            else:
                lacking = [each for each in beam if not each[0] & holders]
                grown = _best_pairs(lacking, choices[:width], width)
                for picks, chance in beam if len(lacking) < len(beam) else ():
                    if picks & holders:
                        grown[picks] = grown.get(picks, 0) + chance
            beam = sorted(grown.items(), key=_CHANCE, reverse=True)[:width]
        return [picks for picks, _ in beam]

    def _with_anion(self, beam: _Choices, slot: str, choices: _Choices) -> dict[Picks, float]:
        # The salts may hold too little of an anion, which can then be added on its own.
        top_ups = [
            (pick, share * _UNUSUAL)
            for pick, share in choices
            if self.pool[pick.bit_length() - 1].supplies <= {slot}
        ]
        # Papers on oxides often leave the gas out.
        may_go_unlisted = slot in AMBIENT_ELEMENTS and "O" in self._wanted
        grown: defaultdict[Picks, float] = defaultdict(float)
        for picks, chance in beam:
            if is_brought := picks & self._holders[slot]:
                grown[picks] += chance
            elif may_go_unlisted:
                grown[picks] += chance * _UNUSUAL
            for pick, share in top_ups if is_brought else choices:
                if not picks & pick:
                    grown[picks | pick] += chance * share
        return grown


def named_anions(target: Formula) -> list[str]:
    """Those that make the target an oxide, a chloride and so on. H and Te are as often cations."""
    symbols = target.elements
    return [symbol for symbol in ANIONS if symbol in symbols and symbol not in ("H", "Te")]


def highest(values: Floats, n: int) -> Indices:
    """The places of the `n` highest finite values, highest first and in a fixed order."""
    least = np.partition(values, -n)[-n] if n < len(values) else -np.inf
    places = (values >= max(least, -1e30)).nonzero()[0]
    return places[(-values[places]).argsort(kind="stable")[:n]]


def count_support(
    library: Library, target: Formula, left_out: Collection[int] = ()
) -> dict[str, int]:
    """For each element but oxygen, how many systems hold it along with the target's anions."""
    anions, is_oxide = named_anions(target), "O" in target.elements
    support = {}
    for symbol in target.elements.keys() - {"O"}:
        systems = library.systems_with([symbol, *anions], is_oxide)
        support[symbol] = len(systems) - len(systems.intersection(left_out))
    return support


def _best_pairs(beam: _Choices, choices: _Choices, width: int) -> dict[Picks, float]:
    """The `width` likeliest unions of one from each, and few more.

    Both lists fall, so a pair at places i and j is no likelier than any of the i * j before it.
    """
    least = 0.0
    for j, (_, share) in enumerate(choices, start=1):
        if (i := (width - 1) // j) < len(beam) and beam[i][1] * share > least:
            least = beam[i][1] * share
    pairs = {}
    for picks, chance in beam:
        for pick, share in choices:
            if (odds := chance * share) < least:
                break
            pairs[picks | pick] = odds
    return pairs
