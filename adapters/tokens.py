"""Which tokens write which set, for any tokenizer."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..core.credit import SetCredit
from .advantages import Floats

# Enough tokens before one for it to decode as it does in the whole text: a character has at most
# four bytes, and a word's leading space depends on what precedes it.
_CONTEXT = 4


class TokenPlaces:
    def __init__(self, tokenizer: Any, *, special_tokens: bool) -> None:
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._skips = not special_tokens
        self._length = lru_cache(maxsize=1 << 16)(lambda ids: len(self.decode(ids)))
        self._alone = cache(lambda token: self.decode([token]))  # bounded by the vocabulary

    def decode(self, ids: Sequence[int]) -> str:
        options = {"skip_special_tokens": self._skips, "clean_up_tokenization_spaces": False}
        return str(self._tokenizer.decode(list(ids), **options))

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
