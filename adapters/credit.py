"""From each set's gain to each token's advantage, for any tokenizer and trainer."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..scoring.credit import SetCredit
from .templates import decode

Floats = NDArray[np.float64]
# Over what a trainer takes the standard deviation that it divides by.
Scaling = Literal["group", "batch", "none"]

EPSILON = 1e-4
# Below this, gains differ only by rounding.
_ALIKE = 1e-9


def place_advantages(
    totals: Sequence[float],
    gains: Sequence[Sequence[float] | None],
    groups: Sequence[Hashable],
    scaling: Scaling,
) -> list[Floats | None]:
    """The advantage at each place of each list, or None where the trainer's own stands.

    `totals` are the trainer's weighted sums of all rewards, and `gains` are weighted alike. Another
    task's completion has None for its gains. A place takes its own gain and all that no place
    gained, each less its group's mean. One divisor for both keeps them at their weights.
    """
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        if gains[index] is not None:
            members[group].append(index)
    rest = np.array(totals, np.float64)
    centred: dict[Hashable, Floats] = {}
    for group, indices in members.items():
        own = stacked([gains[index] or () for index in indices])
        rest[indices] -= own.sum(axis=1)
        centred[group] = own - own.mean(axis=0)
    advantages: list[Floats | None] = [None] * len(gains)
    telling = [group for group, own in centred.items() if np.abs(own).max(initial=0) > _ALIKE]
    if not telling:
        return advantages
    # The batch's, since the few gains of one group give a poor estimate.
    variance = np.concatenate([own.ravel() for own in centred.values()]).var()
    in_batch = np.nanvar(rest, ddof=1)
    for group in telling:
        shared = rest[members[group]]
        values = centred[group] + (shared - shared.mean())[:, None]
        if scaling != "none":
            others = in_batch if scaling == "batch" else shared.var(ddof=1)
            values /= np.sqrt(variance + others) + EPSILON
        for index, row in zip(members[group], values, strict=True):
            advantages[index] = row
    return advantages


def token_advantages(shares: Floats, by_place: Floats, whole: float) -> Floats:
    """A set's tokens take its advantage. The rest, the reasoning too, take the completion's."""
    return np.where(shares.any(axis=1), shares @ by_place[: shares.shape[1]], whole)


def stacked(gains: Sequence[Sequence[float]]) -> Floats:
    """Lists of gains as rows, with nothing gained past a list's K."""
    rows = np.zeros((len(gains), max(map(len, gains))))
    for row, own in zip(rows, gains, strict=True):
        row[: len(own)] = own
    return rows


# Enough tokens before one for it to decode as it does in the whole text: a character has at most
# four bytes, and a word's leading space depends on what precedes it.
_CONTEXT = 4


class TokenCredit(NamedTuple):
    """One completion's gains by place, and each token's share in each place."""

    # With a row for each reward function, where a trainer has several of ours.
    gains: Floats
    shares: Floats


class TokenPlaces:
    def __init__(self, tokenizer: Any, *, special_tokens: bool) -> None:
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self.decode = partial(decode, tokenizer, special_tokens=special_tokens)
        self._length = lru_cache(maxsize=1 << 16)(lambda ids: len(self.decode(ids)))
        self._alone = cache(lambda token: self.decode([token]))  # bounded by the vocabulary

    def shares(
        self, ids: Sequence[int], text: str, start: int, sets: Sequence[SetCredit]
    ) -> Floats:
        """A row for each token of `text`, and a column for each set of the reply at `start` in it.

        A token such as `], [` is shared by two places, and one that writes no set has only zeros.
        """
        shares = np.zeros((len(ids), len(sets)))
        placed = [(place, each) for place, each in enumerate(sets) if each.start < each.end]
        if not placed:
            return shares
        ends, lengths = self._last_tokens(ids, text, start + min(s.start for _, s in placed))
        # A token that only completes a character belongs with that character.
        starts = np.subtract(ends, np.maximum(lengths, 1))
        firsts = np.searchsorted(ends, [start + each.start for _, each in placed], "right")
        lasts = np.searchsorted(starts, [start + each.end for _, each in placed])
        own = shares[len(ids) - len(ends) :]
        for (place, _), first, last in zip(placed, firsts.tolist(), lasts.tolist(), strict=True):
            own[first:last, place] = 1
        own /= np.maximum(own.sum(axis=1, keepdims=True), 1)
        return shares

    def _last_tokens(self, ids: Sequence[int], text: str, first: int) -> Any:
        """The ends and lengths of the tokens from `first` on. The reasoning is passed over."""
        wanted = len(text) - first
        # Most tokenizers write a token alone as they do in a text, which is far quicker to look up.
        pieces = [*map(self._alone, ids[-wanted:])]
        written = "".join(pieces)
        if len(written) >= wanted and text.endswith(written):
            lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        else:
            lengths = np.array([*self._lengths_backwards(ids, wanted)][::-1])
        return len(text) - lengths.sum() + lengths.cumsum(), lengths

    def _lengths_backwards(self, ids: Sequence[int], wanted: int) -> Iterator[int]:
        for index in reversed(range(len(ids))):
            before = tuple(ids[max(0, index - _CONTEXT) : index])
            yield (length := self._length((*before, ids[index])) - self._length(before))
            if (wanted := wanted - length) <= 0:
                break
