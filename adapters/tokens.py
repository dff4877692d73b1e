"""Which tokens write which set, for any tokenizer."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, cast

import numpy as np

from ..core.credit import SetCredit
from .advantages import Floats


class TokenTexts:
    """The text that each token adds to a reply."""

    def __init__(self, tokenizer: Any, *, special_tokens: bool) -> None:
        self._tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._options = {
            "skip_special_tokens": not special_tokens,
            "clean_up_tokenization_spaces": False,
        }
        # A word's leading space is dropped at the start of a text, so tokens are decoded after one.
        self._word = self._tokenizer.encode("a", add_special_tokens=False)[-1:]
        self._word_length = len(self._tokenizer.decode(self._word, **self._options))
        self._alone = cache(self._unless_partial)  # bounded by the vocabulary

    def of(self, ids: Sequence[int]) -> list[str]:
        """Tokens that hold parts of characters are decoded together, and the last has the text."""
        texts = [*map(self._alone, ids)]
        if None in texts:
            partial = (index for index, text in enumerate(texts) if text is None)
            for _, run in groupby(enumerate([*partial]), key=lambda pair: pair[1] - pair[0]):
                own = [index for _, index in run]
                place = slice(own[0], own[-1] + 1)
                texts[place] = [*[""] * (len(own) - 1), self._decode(ids[place])]
        return cast(list[str], texts)

    def _decode(self, ids: Sequence[int]) -> str:
        text = self._tokenizer.decode([*self._word, *ids], **self._options)
        return str(text[self._word_length :])

    def _unless_partial(self, token: int) -> str | None:
        text = self._decode([token])
        return None if "\N{REPLACEMENT CHARACTER}" in text else text


def token_shares(texts: Sequence[str], start: int, sets: Sequence[SetCredit]) -> Floats:
    """A row for each token, and a column for each set of the reply that begins at `start`.

    A token such as `], [` is shared by two places, and one that writes no set has only zeros.
    """
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    starts = lengths.cumsum() - lengths - start
    # A token that only begins a character belongs with that character.
    ends = starts + np.maximum(lengths, 1)
    firsts = ends.searchsorted([each.start for each in sets], "right")
    lasts = starts.searchsorted([each.end for each in sets])
    shares, counts = np.zeros((len(texts), len(sets))), np.zeros(len(texts))
    for place, each in enumerate(sets):
        if each.start < each.end:
            shares[firsts[place] : lasts[place], place] = 1
            counts[firsts[place] : lasts[place]] += 1
    shares[counts > 1] /= counts[counts > 1, None]
    return shares
