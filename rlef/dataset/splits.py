"""Sides are drawn from a hash, so that what is already in a dataset stays put when more comes."""

import hashlib
from fractions import Fraction

from ...chemistry.formula import Doped, Formula, host_of
from ...parsers.formulas.targets import TargetReading

SPLITS = ("train", "validation", "test")
TRAIN_BELOW = 0.75
VALIDATION_BELOW = 0.85


def system_of(target: Formula) -> str:
    """The elements in alphabetical order, such as Ba-O-Ti. Of a doped target, its host's."""
    return "-".join(sorted(host_of(target).elements))


def systems_of(target: TargetReading) -> frozenset[str]:
    """Its system and, if it has dopants or a coating, the system with them."""
    with_dopants = sorted(target.left_out_elements.union(target.formula.elements))
    return frozenset([system_of(target.material), "-".join(with_dopants)])


def composition_key(target: Formula) -> str:
    """The same text however the target is spelt or scaled."""
    if isinstance(target, Doped):
        atoms = sum(target.host.elements.values())
        shares = (f"{s}{Fraction(n or 0, atoms)}" for s, n in sorted(target.dopants.items()))
        return f"{composition_key(target.host)}: {' '.join(shares)}"
    atoms = sum(target.elements.values())
    return " ".join(f"{s}{Fraction(n, atoms)}" for s, n in sorted(target.elements.items()))


def draw(key: str, seed: int) -> float:
    """A number in [0, 1) that depends on nothing but `key` and `seed`."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return int.from_bytes(digest[:8], "big") / 2**64


def assign(key: str, seed: int) -> str:
    place = draw(key, seed)
    if place < TRAIN_BELOW:
        return "train"
    return "validation" if place < VALIDATION_BELOW else "test"
