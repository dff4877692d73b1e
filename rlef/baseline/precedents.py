"""What the baseline adds to a dataset: each row's precedents, and the shots of a few-shot prompt.

Both leave out the target's own material system, whose recipes would give the answer away.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import PrivateAttr

from ...errors import ConfigError
from ...files.settings import validate
from ...parsers.formula_reader import FormulaReader
from ...scoring.precedents import spell_precedents
from ...scoring.scorer import Scorer
from ..dataset.examples import Example
from ..dataset.splits import draw
from ..prompts.prompt import Prompt, dopants_in_words
from .suggesting import Baseline

_MOST_SETS = 30
_LEAST_CHANCE = 0.0005
# Each target is compared with all the training targets, so their number needs a bound.
_MOST_COMPARED = 10_000
# Past it, those that share a rare element count, and a sample of each other element's. On 15,158
# training targets, that keeps the likeliest set of 94% of the validation targets.
_MOST_RELATED = 4_000
_FOR_EACH_ELEMENT = 60
_AT_ONCE = 1_000


MAX_SHOTS = 100
_HEADING = "Precursors reported for related materials:"


class FewShotPrompt(Prompt):
    """A prompt that first shows the training split's recipes that are nearest to the target."""

    shots: int
    # Of the recipes that the shots are taken from, so that a record notices others.
    shots_checksum: str

    _recipes: Baseline = PrivateAttr()

    def messages(self, target: str) -> list[dict[str, str]]:
        *earlier, last = super().messages(target)
        lines = [
            f"{_named(each.target)}: {json.dumps(each.references[0], ensure_ascii=False)}"
            for each in self._recipes.nearest(target, self.shots, own_system=False)
        ]
        if lines:
            last["content"] = "\n".join([_HEADING, *lines, "", last["content"]])
        return [*earlier, last]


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


def with_shots(prompt: Prompt, shots: int, train: Sequence[Example], scorer: Scorer) -> Prompt:
    if type(shots) is not int or not 0 <= shots <= MAX_SHOTS:
        raise ConfigError(f"shots must be from 0 to {MAX_SHOTS}, not {shots!r}")
    if not shots:
        return prompt
    if not train:
        raise ConfigError("shots are taken from the training split, which is empty")
    recipes = json.dumps([(each.target, each.references, each.counts) for each in train])
    checksum = hashlib.sha256(recipes.encode()).hexdigest()
    shown = FewShotPrompt(**prompt.model_dump(), shots=shots, shots_checksum=checksum)
    shown._recipes = Baseline(train, scorer)
    return shown


def stored_prompt(stored: Mapping[str, Any]) -> tuple[Prompt, int]:
    """The plain prompt in a manifest or a run's record, and its number of shots."""
    plain = {key: value for key, value in stored.items() if key in Prompt.model_fields}
    return validate(Prompt, plain, "the stored prompt"), stored.get("shots", 0)


def _precedents(
    targets: Sequence[str], train: Sequence[Example], scorer: Scorer
) -> Iterator[dict[str, str]]:
    if not train:
        yield dict.fromkeys(targets, spell_precedents([]))
        return
    is_small = len(train) <= _MOST_COMPARED
    for asked, known in [(targets, train)] if is_small else _groups(targets, train, scorer.reader):
        baseline = Baseline(known, scorer)
        for start in range(0, len(asked), _AT_ONCE):
            part = asked[start : start + _AT_ONCE]
            chances = baseline.all_chances(part, _MOST_SETS, _LEAST_CHANCE)
            yield dict(zip(part, map(spell_precedents, chances), strict=True))


def _groups(
    targets: Sequence[str], train: Sequence[Example], reader: FormulaReader
) -> Iterator[tuple[Sequence[str], Sequence[Example]]]:
    """The targets by their rarest element, each group with the examples that count for it."""
    texts = {*targets, *(each.target for each in train)}
    elements = {t: sorted(reader.stored.read_target(t).material.elements) for t in texts}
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


def _named(target: str) -> str:
    dopants = dopants_in_words(target)
    return f"{target} (doped with {dopants})" if dopants else target
