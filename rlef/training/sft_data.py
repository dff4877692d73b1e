"""SFT data, all of which comes from the training split. The key `lessons` names its kind.

- `format`: each element's precursor is drawn evenly from its four commonest, and each further set
  swaps one. It holds the target's recipe only by chance.
- `baseline`: the baseline's likeliest sets, counted without the target's own system.
- `ranked`: the target's own recipes, and then those.

An invented target is a training target with one element swapped. It is made without a look at the
held-out splits, so many land in their systems. Its sets come from training counts alone.
"""

import functools
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, permutations
from typing import NamedTuple

from ...chemistry.conditions import ATMOSPHERES, Conditions
from ...chemistry.formula import Formula, FormulaError
from ...chemistry.sources import AMBIENT_ELEMENTS
from ...scoring.precedents import sets_in
from ...scoring.scorer import Scorer
from ..baseline.precedents import with_precedents
from ..dataset.examples import Example, bare_example
from .recipe import WarmStart

_FEWEST_USES = 3
_POOL_SIZE = 4
_TEMPERATURES = range(500, 1700, 100)


class SftExample(NamedTuple):
    target: str
    sets: list[list[str]]
    # One for each set, if the reward scores them.
    conditions: Sequence[Conditions] = ()


class SftWriter:
    """Writes examples of up to `k` sets. They state conditions if the scorer rewards them."""

    def __init__(
        self, train: Sequence[Example], settings: WarmStart, k: int, seed: int, scorer: Scorer
    ) -> None:
        self._train, self._settings, self._k = train, settings, k
        self._rng = random.Random(seed)
        self._scorer = scorer
        self._read = functools.cache(lambda text: scorer.reader.stored.read_target(text).material)
        self.elements = functools.cache(self._elements)
        self._names: dict[Formula, str] = {}
        uses: Counter[str] = Counter()
        # By element, and by whether the target holds oxygen.
        self._sources: defaultdict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
        for example in train:
            oxide = "O" in self._read(example.target).elements
            for name in (self._name(text) for each in example.references for text in each):
                uses[name] += 1
                for element in self.elements(name):
                    self._sources[element, oxide][name] += 1
        self._known = {name for name, count in uses.items() if count >= _FEWEST_USES}

    def __len__(self) -> int:
        """The most examples that `examples` gives."""
        targets = len(self._train) + self._settings.invented_targets
        if self._settings.lessons != "format":
            return targets
        return targets * math.ceil(self._settings.steps * self._settings.batch_size / targets)

    def examples(self) -> Iterator[SftExample]:
        invented = self._invented_targets()
        if self._settings.lessons != "format":
            examples = self._from_the_baseline(invented)
        else:
            targets = [example.target for example in self._train] + invented
            pools = {target: self._pools(target) for target in targets}
            drawn = (targets[n % len(targets)] for n in range(len(self)))
            examples = (SftExample(target, self._variations(pools[target])) for target in drawn)
        return (self._with_conditions(each) for each in examples if each.sets)

    def reasoning(self, example: SftExample, most_sentences: int) -> str:
        """Model-written sentences on the first set, so many as a draw says. Long ones go round."""
        sentences = [f"Need {' '.join(self.elements(example.target))}."]
        sentences += [
            f"The source of {' and '.join(supplied)} is {name}."
            for name in example.sets[0]
            if (supplied := self.elements(name))
        ]
        sentences.append("Grind, then calcine.")
        return " ".join(islice(cycle(sentences), self._rng.randint(1, most_sentences)))

    def _with_conditions(self, written: SftExample) -> SftExample:
        """Drawn evenly, so that they teach the format and nothing else."""
        if not self._scorer.needs_conditions:
            return written
        draw = self._rng.choice
        drawn = [Conditions(draw(_TEMPERATURES), draw(ATMOSPHERES)) for _ in written.sets]
        return written._replace(conditions=drawn)

    def _elements(self, text: str) -> list[str]:
        """The elements that need a precursor, in the order in which the tokenizer gives them."""
        last = {symbol: place for place, symbol in enumerate(re.findall("[A-Z][a-z]?", text))}
        needed = (symbol for symbol in self._read(text).elements if symbol not in AMBIENT_ELEMENTS)
        return sorted(needed, key=lambda symbol: last.get(symbol, -1))

    def _name(self, text: str) -> str:
        formula = self._read(text)
        return self._names.setdefault(formula, str(formula))

    def _pools(self, target: str) -> list[list[str]]:
        """Each element's commonest precursors that bring nothing foreign."""
        wanted, oxide = self.elements(target), "O" in self._read(target).elements
        pools = (
            [
                name
                for kind in (oxide, not oxide)
                for name, _ in self._sources[element, kind].most_common()
                if name in self._known and set(self.elements(name)).issubset(wanted)
            ]
            for element in wanted
        )
        return [list(dict.fromkeys(pool))[:_POOL_SIZE] for pool in pools if pool]

    def _variations(self, pools: Sequence[Sequence[str]]) -> list[list[str]]:
        """A set drawn evenly from the pools, then copies of it with one source swapped at random.

        Independent draws would all decode greedily to one set. Variations stay apart.
        """
        if not pools:
            return []
        first = [self._rng.choice(pool) for pool in pools]
        variations = [
            [*first[:place], name, *first[place + 1 :]]
            for place, pool in enumerate(pools)
            for name in pool
            if name != first[place]
        ]
        self._rng.shuffle(variations)
        return [first, *variations][: self._k]

    def _from_the_baseline(self, invented: Sequence[str]) -> Iterator[SftExample]:
        """Each target's precedents, counted without its own system, after its recipes if ranked."""
        unmade = [bare_example(target, self._scorer.reader.stored) for target in invented]
        for example in with_precedents([*self._train, *unmade], self._train, self._scorer):
            own = example.references if self._settings.lessons == "ranked" else ()
            yield self._in_order(example.target, [*own, *sets_in(example.precedents or "")])

    def _in_order(self, target: str, ranked: Sequence[Sequence[str]]) -> SftExample:
        places = {symbol: place for place, symbol in enumerate(self.elements(target))}

        def place(name: str) -> tuple[int, str]:
            own = (places.get(symbol, len(places)) for symbol in self.elements(name))
            return min(own, default=len(places)), name

        sets = dict.fromkeys(tuple(sorted(map(self._name, each), key=place)) for each in ranked)
        return SftExample(target, [list(s) for s in sets if self._known.issuperset(s)][: self._k])

    def _invented_targets(self) -> list[str]:
        """Training targets with one element swapped, as it is between real pairs of systems."""
        completions = defaultdict(set)
        for example in self._train:
            system = frozenset(self._read(example.target).elements)
            for symbol in self.elements(example.target):
                completions[system - {symbol}].add(symbol)
        swaps = defaultdict(list)
        for rivals in completions.values():
            for old, new in permutations(sorted(rivals), 2):
                swaps[old].append((new, 1 / len(rivals)))
        invented = []
        for example in self._rng.choices(self._train, k=self._settings.invented_targets):
            symbols = self.elements(example.target)
            if swappable := [symbol for symbol in symbols if symbol in swaps]:
                old = self._rng.choice(swappable)
                [new] = self._rng.choices(*zip(*swaps[old], strict=True))
                target = re.sub(f"{old}(?![a-z])", new, example.target)
                if new not in symbols and self._readable(target):
                    invented.append(target)
        return invented

    def _readable(self, text: str) -> bool:
        try:
            self._read(text)
        except FormulaError:
            return False
        return True
