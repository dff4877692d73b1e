"""Which candidates `verify` would fail. Counting settles most, and the rest are balanced."""

import numpy as np

from ...chemistry.equation import balance_fault
from ...chemistry.formula import Doped, Formula
from ...chemistry.sources import VOLATILE_ELEMENTS
from ...rewards.checks import NonDegenerate
from .candidates import Candidates, Flags
from .substances import ROWS

_HEAPS = NonDegenerate()
_STAYS = np.array([symbol not in VOLATILE_ELEMENTS for symbol in ROWS])


def fault_of(precursors: list[Formula], target: Formula) -> str | None:
    """The other checks need no asking: a draft's pool is neutral, and doesn't hold the target."""
    return balance_fault(precursors, target) or _HEAPS.heap(precursors)


def failing(sets: Candidates, matters: Flags) -> Flags:
    """Whether each set has a fault. One that needs balancing is taken to, unless it `matters`."""
    stays, sources = _STAYS[sets.slots], sets.counts["source"]
    elements = stays.sum(axis=1, keepdims=True)
    lacks_element = (sets.sources == 0).any(axis=-1)
    brings_other = sets.counts["staying"] > (sets.sources * stays[:, None]).sum(axis=-1)
    is_heap = sources > elements + _HEAPS.spare_sources
    is_heap |= sets.sizes - sources > _HEAPS.additives
    fails: Flags = lacks_element | brings_other | is_heap

    is_mixed = sets.flags["staying"] > 1
    is_simple = sets.summed(is_mixed) <= 1
    # A dopant's source is set aside, whatever else it brings.
    is_dopant = np.array(
        [
            [isinstance(d.target, Doped) and s in d.target.dopants for s in d.slots]
            for d in sets.drafts
        ]
    )
    is_simple &= sets.summed(is_mixed & (sets.brings * is_dopant[:, None]).any(axis=-1)) == 0
    fails |= is_simple & ~_can_top_up(sets, is_mixed, stays)
    # The proportions are all that counts, unless the target holds a gas or oxygen is in its way.
    is_plain = stays.all(axis=1, keepdims=True)
    is_plain = is_plain & ((sets.needed_oxygen > 0) | (sets.counts["oxygen"] == 0))
    doubtful = sets.present & ~fails & ~(is_simple & is_plain)
    fails |= doubtful

    verdicts: dict[object, bool] = {}
    for number, row in np.argwhere(doubtful & matters).tolist():
        draft = sets.drafts[number]
        members = draft.members(sets.sets[number][row])
        key = number, frozenset([each.core for each in members]) if is_plain[number, row] else row
        if key not in verdicts:
            verdicts[key] = bool(balance_fault([each.formula for each in members], draft.target))
        fails[number, row] = verdicts[key]
    return fails


def _can_top_up(sets: Candidates, is_mixed: Flags, stays: Flags) -> Flags:
    """For sets with at most one source of several elements: can the others make up the rest?"""
    has_own = (sets.holds @ (sets.brings * ~is_mixed[:, :, None]) > 0) | ~stays[:, None]
    shares = sets.holds @ (sets.amounts * (stays / sets.wanted)[:, None] * is_mixed[:, :, None])
    is_full = shares > shares.max(axis=-1, keepdims=True, initial=0) * (1 - 1e-9)
    return np.asarray(has_own.all(axis=-1) | (has_own != is_full).all(axis=-1))
