"""Which oxidation states an element plausibly takes, from SMACT's counts of ICSD reports."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from enum import Enum
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from .elements import HALOGENS, NONMETALS, RARE_EARTHS, TRANSITION_METALS


class CompoundKind(Enum):
    """The kind of compound, which decides how rare a state its metals may take."""

    OXIDE = "oxide, hydroxide or fluoride"
    OXYSALT = "carbonate, nitrate, sulfate, phosphate or other salt with oxygen"
    HALIDE = "chloride, bromide, iodide or nitride"
    REDUCED = "sulfide, selenide, hydride or the like"

    @classmethod
    def of(cls, symbols: Collection[str]) -> "CompoundKind":
        nonmetals = NONMETALS.intersection(symbols)
        if "O" in nonmetals and not nonmetals <= {"O", "H", "F"}:
            return cls.OXYSALT
        if nonmetals & {"O", "F"}:
            return cls.OXIDE
        return cls.HALIDE if nonmetals & (HALOGENS | {"N"}) else cls.REDUCED


# The share of a metal's reports that its lowest and its highest state must have. Oxides hold
# rare high states (Pr6O11, KMnO4), oxygen-free compounds rare low ones (SmI2, GaSe).
_TRANSITION_SHARES = {
    CompoundKind.OXIDE: (0.009, 0.005),
    CompoundKind.OXYSALT: (0.03, 0.03),
    CompoundKind.HALIDE: (0.009, 0.005),
    CompoundKind.REDUCED: (0.009, 0.005),
}
_RARE_EARTH_SHARES = {
    CompoundKind.OXIDE: (0.2, 0.03),
    CompoundKind.OXYSALT: (0.2, 0.2),
    CompoundKind.HALIDE: (0.05, 0.2),
    CompoundKind.REDUCED: (0.005, 0.2),
}
_MAIN_GROUP_SHARES = {
    CompoundKind.OXIDE: (0.2, 0.03),
    CompoundKind.OXYSALT: (0.2, 0.03),
    CompoundKind.HALIDE: (0.05, 0.03),
    CompoundKind.REDUCED: (0.01, 0.03),
}
# Halides that are made and sold, though too few of their structures are reported to count.
_LOW_FLUORIDES = {"Ge": 2, "Sm": 2, "Eu": 2, "Yb": 2}
_LOW_CHLORIDES = _LOW_FLUORIDES | {"Ga": 1, "In": 1, "Nd": 2, "Dy": 2, "Tm": 2}
_LOW_CHLORIDES |= {"Ti": 2, "Zr": 1, "Hf": 3, "Nb": 2, "Ta": 2, "Mo": 2, "W": 2, "Re": 3, "U": 3}
LOW_HALIDES = {"F": _LOW_FLUORIDES, **dict.fromkeys(("Cl", "Br", "I"), _LOW_CHLORIDES)}
_NONMETAL_SHARE = 0.01
_USUAL_SHARE = 0.1


@cache
def reported_states() -> Mapping[str, Mapping[int, int]]:
    """For each element, the number of crystal structures reported in each non-zero state."""
    # SMACT's own `ICSD24OxStatesFilter` takes 0.6 s and 80 MB, since it loads pandas. Every preset
    # comes here in mid-score for a formula such as Fe(II)C2O4, so only the data file is opened.
    package = find_spec("smact")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The charge check needs SMACT: pip install smact", name="smact")
    path = Path(package.origin).parent / "data" / "oxidation_states_icsd24_counts.json"
    counts: dict[str, dict[int, int]] = defaultdict(dict)
    for row in json.loads(path.read_bytes()):
        if row["oxidation_state"] and row["results_count"]:
            counts[row["element"]][row["oxidation_state"]] = row["results_count"]
    return dict(counts)


@cache  # bounded: elements times kinds
def cation_range(symbol: str, kind: CompoundKind) -> tuple[int, int]:
    """The lowest and highest plausible positive state; (0, 0) if none is reported."""
    counts = _cation_counts(symbol)
    if not counts:
        return 0, 0
    if symbol in TRANSITION_METALS:
        low_share, high_share = _TRANSITION_SHARES[kind]
    elif symbol in RARE_EARTHS:
        low_share, high_share = _RARE_EARTH_SHARES[kind]
    else:
        low_share, high_share = _MAIN_GROUP_SHARES[kind]
    return min(_with_share(counts, low_share)), max(_with_share(counts, high_share))


@cache  # bounded: elements
def full_range(symbol: str) -> tuple[int, int]:
    """The lowest and highest common state of a non-metal or metalloid, of either sign."""
    states = _with_share(reported_states()[symbol], _NONMETAL_SHARE)
    return min(states), max(states)


@cache  # bounded: elements
def lowest_usual_state(symbol: str) -> int:
    """The lowest positive state that is common rather than just known: 4 for Ti, 2 for Fe."""
    return min(_with_share(_cation_counts(symbol), _USUAL_SHARE), default=0)


def _cation_counts(symbol: str) -> dict[int, int]:
    return {state: n for state, n in reported_states().get(symbol, {}).items() if state > 0}


def _with_share(counts: Mapping[int, int], share: float) -> list[int]:
    least = share * sum(counts.values())
    return [state for state, n in counts.items() if n >= least]
