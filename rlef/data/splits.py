"""Sides are drawn from a hash, so that what is already in a dataset stays put when more comes."""

import hashlib
from fractions import Fraction

from ...chemistry.formula import Formula

SPLITS = ("train", "validation", "test")
_TRAIN_BELOW = 0.75
_VALIDATION_BELOW = 0.85


def system_of(target: Formula) -> str:
    """The target's elements in alphabetical order, such as Ba-O-Ti."""
    return "-".join(sorted(target.elements))


def composition_key(target: Formula) -> str:
    """The same text however the target is spelt or scaled."""
    atoms = sum(target.elements.values())
    return " ".join(f"{s}{Fraction(n, atoms)}" for s, n in sorted(target.elements.items()))


def draw(key: str, seed: int) -> float:
    """A number in [0, 1) that depends on nothing but `key` and `seed`."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return int.from_bytes(digest[:8], "big") / 2**64


def assign(key: str, seed: int) -> str:
    place = draw(key, seed)
    if place < _TRAIN_BELOW:
        return "train"
    return "validation" if place < _VALIDATION_BELOW else "test"
