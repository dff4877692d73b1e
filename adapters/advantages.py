"""From each set's gain, and the trainer's other rewards, to each token's advantage."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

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
