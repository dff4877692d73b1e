"""From each set's gain to each token's advantage, for any tokenizer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.credit import SetCredit
from ..core.references import FullLabel
from ..core.scorer import Scorer

Floats = NDArray[np.float32]

# Enough tokens before one for it to decode as it does in the whole text: a character has at most
# four bytes, and a word's leading space depends on what precedes it.
_CONTEXT = 4
_EPSILON = 1e-4


class TokenCredit(NamedTuple):
    # One for each of the K places.
    gains: list[float]
    # A row for each token and a column for each place. A token such as `], [` is shared by two
    # places, and the rows of tokens that write no set are zero.
    shares: Floats

    def advantages(self, by_place: Floats, whole: float) -> Floats:
        """A set's tokens take its advantage. The rest, the reasoning too, take the completion's."""
        return np.where(self.shares.any(axis=1), self.shares @ by_place, np.float32(whole))


def place_advantages(
    gains: Sequence[Sequence[float] | None], groups: Sequence[Any], *, scaled: bool = True
) -> list[Floats]:
    """Each gain less its group's mean at the same place, over the batch's standard deviation.

    Another task's completion has None for its gains, and gets an empty array.
    """
    members: dict[Any, list[int]] = {}
    for index, group in enumerate(groups):
        if gains[index] is not None:
            members.setdefault(group, []).append(index)
    centred: dict[int, Floats] = {}
    for indices in members.values():
        own = np.array([gains[index] for index in indices], np.float32)
        centred |= zip(indices, own - own.mean(axis=0), strict=True)
    spread = float(np.std([*centred.values()])) + _EPSILON if scaled and centred else 1.0
    return [centred.get(index, np.zeros(0, np.float32)) / spread for index in range(len(gains))]


class TokenCredits:
    """Scores a completion from its token ids, and says which tokens write which set."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._length = lru_cache(maxsize=1 << 16)(lambda ids: len(self._decode(ids)))

    def of(self, ids: Sequence[int], scorer: Scorer, label: FullLabel) -> TokenCredit:
        text = self._decode(ids)
        sets = scorer.credit(text, label).sets
        return TokenCredit([each.gain for each in sets], self._shares(ids, len(text), sets))

    def _decode(self, ids: Sequence[int]) -> str:
        options = {"skip_special_tokens": False, "clean_up_tokenization_spaces": False}
        return str(self._tokenizer.decode(list(ids), **options))

    def _shares(self, ids: Sequence[int], end: int, sets: Sequence[SetCredit]) -> Floats:
        touches = np.zeros((len(ids), len(sets)), np.float32)
        spans = [(place, s.start, s.end) for place, s in enumerate(sets) if s.start < s.end]
        first = min((start for _, start, _ in spans), default=end)
        # From the end, so that a long reasoning is never decoded piece by piece.
        for index in reversed(range(len(ids))):
            if end <= first:
                break
            before = tuple(ids[max(0, index - _CONTEXT) : index])
            start = end - (self._length((*before, ids[index])) - self._length(before))
            # A token that only completes a character belongs with that character.
            for place, set_start, set_end in spans:
                if min(start, end - 1) < set_end and set_start < end:
                    touches[index, place] = 1
            end = start
        return np.asarray(touches / np.maximum(touches.sum(axis=1, keepdims=True), 1))
