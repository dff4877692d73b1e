"""How like a target each training recipe's target is."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ...chemistry.elements import NAMES
from ...chemistry.formula import Formula
from .library import Library
from .substances import ROWS, Floats

# Elements that stand in for each other. Those of no group make one more.
_CATION_GROUPS = (
    *("Li", "Na K Rb Cs", "Ca Sr Ba", "Sc Y La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu"),
    *("Ti Zr Hf Sn", "Nb Ta", "V Mo W Re", "Cr Mn Fe Co Ni", "Cu Ag", "Be Mg Zn Cd"),
    *("Ru Rh Pd Os Ir Pt Au", "Al Ga In", "B Si Ge", "Hg Tl Pb Bi", "Sb"),
)
_ANION_GROUPS = {
    "chalcogen": "S Se Te",
    "halogen": "F Cl Br I",
    "nitrogen": "N",
    "phosphorus": "P As",
    "carbon": "C H",
}
_GROUPS = np.array(
    [[s in group.split() for s in NAMES] for group in (*_ANION_GROUPS.values(), *_CATION_GROUPS)]
)
_GROUPS = np.vstack([_GROUPS, ~_GROUPS.any(axis=0)]).astype(np.float32)
_GROUP_OF: list[int] = _GROUPS.argmax(axis=0).tolist()


class Nearness:
    """The weighted sum of the ways in which two targets differ, for all recipes at once.

    In single precision, which halves the time.
    """

    def __init__(self, library: Library, weights: Mapping[str, float]) -> None:
        self._weights = weights
        profiles = [_profile(each.target) for each in library.recipes]
        self._shares = np.zeros((len(ROWS), len(profiles)), np.float32)
        alike: defaultdict[tuple[int, float], list[int]] = defaultdict(list)
        for column, (shares, _, _) in enumerate(profiles):
            for row, share in shares.items():
                self._shares[row, column] = share
                alike[row, share].append(column)
        self._with_share = {key: np.array(columns) for key, columns in alike.items()}
        is_held = (self._shares > 0).astype(np.float32)
        self._if_shared = -(weights["lacking_elements"] + weights["further_elements"]) * is_held
        self._further = weights["further_elements"] * is_held.sum(axis=0)
        self._group_shares = _GROUPS @ self._shares
        self._oxygen = np.array([oxygen for _, oxygen, _ in profiles], np.float32)
        self._oxygen_ratio = np.array([ratio for _, _, ratio in profiles], np.float32)
        self._kinds: dict[tuple[bool, ...], Floats] = {}

    def to(self, target: Formula) -> Floats:
        weights, (shares, oxygen, ratio) = self._weights, _profile(target)
        groups: defaultdict[int, float] = defaultdict(float)
        for row, share in shares.items():
            groups[_GROUP_OF[row]] += share
        # As if nothing were shared. What is shared is then taken off.
        total = self._by_kind(oxygen > 0, *(row in groups for row in range(len(_ANION_GROUPS))))
        total = total + (
            weights["lacking_elements"] * len(shares)
            + weights["other_amounts"] * bool(shares)
            + weights["group_proportions"]
        )
        apart = np.ones_like(total)
        for row, share in shares.items():
            apart -= np.minimum(self._shares[row], share)
            total += self._if_shared[row]
            if (alike := self._with_share.get((row, share))) is not None:
                total[alike] -= weights["other_amounts"] / len(shares)
        total += weights["proportions"] * apart
        total += weights["fine_proportions"] * np.log(1 + 50 * apart)
        for row, share in groups.items():
            total -= weights["group_proportions"] * np.minimum(self._group_shares[row], share)
        total += weights["oxygen_ratio"] * np.minimum(np.abs(self._oxygen_ratio - ratio), 1)
        total += np.float32(weights["oxygen_count"]) * (self._oxygen != np.float32(oxygen))
        return total

    def _by_kind(self, *kind: bool) -> Floats:
        """The part that depends only on whether the target has oxygen, and each kind of anion."""
        if kind not in self._kinds:
            theirs = [self._oxygen, *self._group_shares[: len(_ANION_GROUPS)]]
            total = self._further.copy()
            for name, amounts, has in zip(("oxygen", *_ANION_GROUPS), theirs, kind, strict=True):
                total += self._weights[name] * ((amounts > 0) != has)
            self._kinds[kind] = total
        return self._kinds[kind]


def _profile(target: Formula) -> tuple[dict[int, float], float, float]:
    """Each element's share of the atoms that aren't oxygen, the oxygen, and its ratio to those."""
    amounts = {ROWS[symbol]: float(amount) for symbol, amount in target.elements.items()}
    oxygen = amounts.pop(ROWS["O"], 0.0)
    atoms = sum(amounts.values()) or 1.0
    return {row: round(n / atoms, 9) for row, n in sorted(amounts.items())}, oxygen, oxygen / atoms
