"""Tells a made-up compound from real chemistry, by the dataset alone and never by a reward."""

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

from ...chemistry.elements import HALOGENS, NONMETALS
from ...chemistry.formula import Formula, formula_unit, host_of
from ...chemistry.sources import supplies
from ...scoring.scorer import Scorer
from ..dataset.examples import Example

_LIKE_NONMETALS = {**dict.fromkeys(HALOGENS, "halogen"), "S": "chalcogen", "Se": "chalcogen"}


class Attested:
    """The precursors and targets of some examples, their hydrates and their analogues.

    An analogue has a like element in place of one: Tm(OH)3 is no invention if La(OH)3 was used.
    Metals are alike if their commonest oxides have the same proportions.
    """

    def __init__(self, examples: Iterable[Example], scorer: Scorer) -> None:
        uses: Counter[Formula] = Counter()
        for example in examples:
            uses[host_of(scorer.reader.stored.read_target(example.target).material)] += 1
            uses.update(
                scorer.reader.stored.read(text) for one in example.references for text in one
            )
        self._kinds = dict(_LIKE_NONMETALS)
        for formula, _ in uses.most_common():
            amounts = dict(formula.elements)
            if (oxygen := amounts.pop("O", 0)) and len(amounts) == 1:
                ((symbol, amount),) = amounts.items()
                if symbol not in NONMETALS:
                    self._kinds.setdefault(symbol, f"oxide {Fraction(oxygen) / amount}")
        self._shapes = set(map(self._shape, uses))

    def __contains__(self, formula: Any) -> bool:
        is_element = [*formula_unit(formula).values()] == [1]
        # Datasets seldom record gases and solvents, so their silence on one means nothing.
        return is_element or not supplies(formula) or self._shape(formula) in self._shapes

    def _shape(self, formula: Formula) -> Hashable:
        amounts = dict(formula_unit(formula))
        hydrogen = amounts.pop("H", 0)
        oxide_charge = 2 * amounts.pop("O", 0) - hydrogen
        kinds = sorted((self._kinds.get(symbol, symbol), n) for symbol, n in amounts.items())
        # A trace of water makes no hydrate.
        return *kinds, oxide_charge, hydrogen % 1
