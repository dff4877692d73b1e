"""Which tokens write which set, for any tokenizer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.credit import SetCredit
from .advantages import Floats

# Enough tokens before one for it to decode as it does in the whole text: a character has at most
# four bytes, and a word's leading space depends on what precedes it.
_CONTEXT = 4
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}"


class TokenPlaces:
    def __init__(self, tokenizer: Any, *, special_tokens: bool) -> None:
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._skips = not special_tokens
        self._length = lru_cache(maxsize=1 << 16)(lambda ids: len(self.decode(ids)))
        self._piece = lru_cache(maxsize=1 << 16)(self._piece_anew)
        self._letter = self._tokenizer.encode("a", add_special_tokens=False)[-1:]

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
        spans = np.array([(each.start, each.end) for each in sets]) + start
        is_placed = spans[:, 0] < spans[:, 1]
        if is_placed.any():
            edges = np.array(self._edges(ids, text, int(spans[is_placed, 0].min())))[:, None]
            # A token that only completes a character belongs with that character.
            starts, ends = np.minimum(edges[:-1], edges[1:] - 1), edges[1:]
            touches = (starts < spans[:, 1]) & (spans[:, 0] < ends) & is_placed
            counts = np.maximum(touches.sum(axis=1, keepdims=True), 1)
            shares[len(ids) - len(touches) :] = touches / counts
        return shares

    def _edges(self, ids: Sequence[int], text: str, first: int) -> list[int]:
        """Where the last tokens start and end, as far back as `first`: reasoning is passed over."""
        end, edges = len(text), [len(text)]
        for index in reversed(range(len(ids))):
            if end <= first:
                break
            piece = self._piece(ids[index])
            if piece is not None and text.endswith(piece, 0, end):
                end -= len(piece)
            else:
                before = tuple(ids[max(0, index - _CONTEXT) : index])
                end -= self._length((*before, ids[index])) - self._length(before)
            edges.append(end)
        return edges[::-1]

    def _piece_anew(self, token: int) -> str | None:
        """What the token adds to a text, unless that is part of a character."""
        piece = self.decode([*self._letter, token])[len(self.decode(self._letter)) :]
        return None if _REPLACEMENT in piece else piece
