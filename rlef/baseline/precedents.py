"""Each row's precedents: the baseline's likely sets, counted without the row's own system."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...scoring.precedents import spell_precedents
from ...scoring.scorer import Scorer
from ..dataset.examples import Example
from ..dataset.splits import draw
from .suggesting import Baseline

_MOST_SETS = 30
_LEAST_CHANCE = 0.0005
# Each target is compared with all the training targets, so their number needs a bound.
_MOST_COMPARED = 10_000
# Past it, those that share a rare element count, and a sample of each other element's.
_MOST_RELATED = 4_000
_FOR_EACH_ELEMENT = 60
_AT_ONCE = 1_000


def with_precedents(
    examples: Sequence[Example], train: Sequence[Example], scorer: Scorer
) -> Iterator[Example]:
    """The examples in their order. Those that have precedents keep them."""
    targets = list(dict.fromkeys(each.target for each in examples if each.precedents is None))
    found = _precedents(targets, [each for each in train if each.references], scorer)
    texts: dict[str, str] = {}
    for example in examples:
        if example.precedents is None:
            while example.target not in texts:
                texts.update(next(found))
            example = replace(example, precedents=texts[example.target])
        yield example


def _precedents(
    targets: Sequence[str], train: Sequence[Example], scorer: Scorer
) -> Iterator[dict[str, str]]:
    if not train:
        yield dict.fromkeys(targets, spell_precedents([]))
        return
    is_small = len(train) <= _MOST_COMPARED
    for asked, known in [(targets, train)] if is_small else _groups(targets, train, scorer):
        baseline = Baseline(known, scorer)
        for start in range(0, len(asked), _AT_ONCE):
            part = asked[start : start + _AT_ONCE]
            chances = baseline.all_chances(part, _MOST_SETS, _LEAST_CHANCE)
            yield dict(zip(part, map(spell_precedents, chances), strict=True))


def _groups(
    targets: Sequence[str], train: Sequence[Example], scorer: Scorer
) -> Iterator[tuple[Sequence[str], Sequence[Example]]]:
    """The targets by their rarest element, each group with the examples that count for it."""
    texts = {*targets, *(each.target for each in train)}
    elements = {t: sorted(scorer.reader.stored.read_target(t).material.elements) for t in texts}
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for place in sorted(range(len(train)), key=lambda place: draw(train[place].target, 0)):
        for symbol in elements[train[place].target]:
            holders[symbol].append(place)
    uses = Counter({symbol: len(places) for symbol, places in holders.items()})
    by_rarest: defaultdict[str, list[str]] = defaultdict(list)
    for target in targets:
        by_rarest[min(elements[target], key=uses.__getitem__, default="")].append(target)
    sample = {place for places in holders.values() for place in places[:_FOR_EACH_ELEMENT]}

    # The rarest elements share a group, since a baseline takes time to set up.
    groups: list[list[str]] = []
    for symbol in sorted(by_rarest, key=lambda symbol: (uses[symbol], symbol)):
        if not groups or sum(uses[each] for each in (*groups[-1], symbol)) > _MOST_RELATED:
            groups.append([])
        groups[-1].append(symbol)
    for symbols in groups:
        known = sample.union(*(holders[symbol][:_MOST_RELATED] for symbol in symbols))
        yield [t for s in symbols for t in by_rarest[s]], [train[place] for place in sorted(known)]
