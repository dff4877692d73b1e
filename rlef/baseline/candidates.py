"""The sets of several drafts, as arrays. One draft alone is too small to keep NumPy busy."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...chemistry.sources import AMBIENT_ELEMENTS
from ...parsers.limits import MAX_SET_SIZE
from .drafting import Draft, Picks
from .substances import FLAGS, ROWS, Floats

Flags = NDArray[np.bool_]


class Candidates:
    """The drafts share a library and their number of slots.

    Arrays run over the drafts, and then over sets, pool or slots. Zeros fill the shorter ones up.
    """

    def __init__(self, drafts: Sequence[Draft], sets: Sequence[Sequence[Picks]]) -> None:
        self.drafts, self.sets = drafts, sets
        places = max(1, *(len(draft.pool) for draft in drafts))
        size, most = (places + 7) // 8, max(1, *map(len, self.sets))
        packed = b"".join(
            b"".join([picks.to_bytes(size, "little") for picks in own]).ljust(most * size, b"\0")
            for own in sets
        )
        bits = np.frombuffer(packed, np.uint8).reshape(len(drafts), most, size)
        self.holds = np.unpackbits(bits, -1, places, "little").astype(np.float32)

        known = [*dict.fromkeys(chain.from_iterable(draft.pool for draft in drafts))]
        order = {each: place for place, each in enumerate(known)}
        pools = np.full((len(drafts), places), -1)
        for pool, draft in zip(pools, drafts, strict=True):
            pool[: len(draft.pool)] = [order[each] for each in draft.pool]
        # What the library has never seen goes with the padding of its `members`.
        number_of = drafts[0].library.number_of
        self.numbers = np.array([*(number_of.get(each, -1) for each in known), -1])[pools]
        rows = np.array([*(each.row for each in known), np.zeros(len(ROWS) + len(FLAGS))])
        self.slots = np.array([[ROWS[slot] for slot in draft.slots] for draft in drafts], int)
        self.amounts: Floats = rows[pools[:, :, None], self.slots[:, None]]
        self.brings = (self.amounts > 0).astype(np.float32)
        flags = rows[:, len(ROWS) :].astype(np.float32)[pools]
        self.flags = dict(zip(FLAGS, np.moveaxis(flags, -1, 0), strict=True))
        # How many of each set's precursors have each flag, and bring each slot's element.
        self.counts = dict(zip(FLAGS, np.moveaxis(self.holds @ flags, -1, 0), strict=True))
        self.sources = self.holds @ self.brings
        self.sizes = self.counts["any"]

        self.solid = np.array([[s not in AMBIENT_ELEMENTS for s in d.slots] for d in drafts], bool)
        self.wanted = np.array([[float(d.target.elements[s]) for s in d.slots] for d in drafts])
        self.needed_oxygen = np.array([[float(d.target.elements.get("O", 0))] for d in drafts])
        self.doubt = np.array([[max(map(d.doubt, d.slots), default=1.0)] for d in drafts])

        # A salt beside its own hydrate is one precursor twice.
        dry = _numbered([*(each.dry for each in known), None])[pools]
        twins = (dry[:, :, None] == dry[:, None]).astype(np.float32)
        is_plain = np.einsum("dsp,dsp->ds", self.holds @ twins, self.holds) == self.sizes
        # Which rows are sets to rank.
        self.present: Flags = is_plain & (self.sizes > 0) & (self.sizes <= MAX_SET_SIZE)

    def summed(self, values: NDArray[Any]) -> Floats:
        """For each set, the sum of its precursors' values."""
        return np.asarray((self.holds @ values.astype(np.float32)[:, :, None])[:, :, 0])


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.int64]:
    """Equal keys get the same number."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
