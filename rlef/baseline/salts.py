"""Precursors from chemistry alone, for elements that the recipes say little about."""

import heapq
import math
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import combinations, islice, product
from operator import itemgetter

from ...chemistry.charge import can_be_neutral
from ...chemistry.elements import HALOGENS, TRANSITION_METALS
from ...chemistry.equation import balance_fault
from ...chemistry.formula import Formula
from ...chemistry.oxidation_states import lowest_usual_state, reported_states
from ...chemistry.sources import AMBIENT_ELEMENTS
from ...parsers.formulas.grammar import read_formula

# Most electronegative first.
ANIONS = {"F": 1, "O": 2, "Cl": 1, "N": 3, "Br": 1, "I": 1, "S": 2, "Se": 2, "Te": 2, "H": 1}
# What brings an anion that the salts leave short, the usual source first.
_SOURCES = {
    "N": ("NH3", "N2"),
    "S": ("S", "H2S"),
    "H": ("H2",),
    "F": ("NH4F", "F2"),
    "Cl": ("NH4Cl", "Cl2"),
    "Br": ("NH4Br", "Br2"),
    "I": ("I2", "NH4I"),
}
_SOURCES_BESIDE_OXYGEN = _SOURCES | {"H": ("H2O",), "C": ("CO2", "C"), "N": ("NH3", "HNO3")}
_ORGANIC_CATIONS = ("NH4", "CH3NH3", "CH(NH2)2")
_MONONITRIDE_FORMERS = frozenset({"Ti", "Zr", "Hf", "V", "Nb", "Ta", "Cr", "Th", "U"})
_WITHOUT_A_NITRIDE = frozenset({"Na", "K", "Rb", "Cs", "Cd", "Tl", "Sn", "Pb", "As", "Sb", "Bi"})
_RARE_STATE = 0.005
# What the logarithm of a choice of states loses for leaving all of the anions' charge unmet.
_UNMET_CHARGE = 100
_MOST_TRIED = 200
_read = cache(read_formula)  # bounded: the sources above


@lru_cache(maxsize=4096)
def _formula(*amounts: tuple[str, int]) -> Formula:
    return Formula(dict(amounts))


def sources(symbol: str, target: Formula) -> list[Formula]:
    """The element itself, or what it is usually brought in as."""
    usual = (_SOURCES_BESIDE_OXYGEN if "O" in target.elements else _SOURCES).get(symbol)
    return list(map(_read, usual)) if usual else [_formula((symbol, 1))]


class Salts:
    """The binary salts of a target's own anions, with each cation in its likeliest state."""

    def __init__(self, target: Formula) -> None:
        self._target = target
        amounts = {symbol: float(n) for symbol, n in sorted(target.anhydrous.elements.items())}
        organic = _take_organic_cation(amounts)
        self._anions = _anions(amounts)
        cations = {
            s: n for s, n in amounts.items() if s not in self._anions and s not in AMBIENT_ELEMENTS
        }
        charge = sum(ANIONS[anion] * amounts[anion] for anion in self._anions)
        states = _likeliest_states(cations, charge - sum(organic.values())) if self._anions else {}
        states |= dict.fromkeys(organic, 1)
        if len(states) == 1 and self._anions == ["N"]:
            ((metal, state),) = states.items()
            if state > _stable_state(metal, state, "N") > 0:
                self._anions = ["O", "N"]  # Ta3N5: past MN, it takes the oxide under ammonia
                self._salts = {metal: [self._salt(metal, state, "O")]}
                return
        self._salts = {
            cation: list(dict.fromkeys(self._salt(cation, state, anion) for anion in self._anions))
            for cation, state in states.items()
        }

    def of(self, symbol: str) -> list[Formula]:
        """An element's salts, or failing those its plain sources."""
        return self._salts.get(symbol) or sources(symbol, self._target)

    def sets(self) -> list[frozenset[Formula]]:
        """The smallest sets of the salts that balance, if need be with an anion's own source."""
        if not self._salts:
            return []
        spare = [salt for salts in self._salts.values() for salt in salts]
        spare += [sources(anion, self._target)[0] for anion in self._anions if anion != "O"]
        tried: dict[frozenset[Formula], None] = {}
        for n in range(len(self._anions) + 1):
            sets = [s for s in islice(self._with_spares(spare, n), _MOST_TRIED) if s not in tried]
            tried |= dict.fromkeys(sets)
            if found := [each for each in dict.fromkeys(sets) if self._makes_target(each)]:
                return found
        return []

    def _with_spares(self, spare: list[Formula], n: int) -> Iterator[frozenset[Formula]]:
        for one_each in product(*self._salts.values()):
            for more in combinations(spare, n):
                yield frozenset((*one_each, *more))

    def _makes_target(self, precursors: frozenset[Formula]) -> bool:
        # Air could give an oxide's oxygen, but a mixed-anion target would burn in it.
        has_oxygen = any("O" in each.elements for each in precursors)
        return has_oxygen == ("O" in self._anions) and not balance_fault(precursors, self._target)

    def _salt(self, cation: str, state: int, anion: str) -> Formula:
        """The element stands in for a salt that isn't sold, or that is the target itself."""
        if cation in _ORGANIC_CATIONS:
            return read_formula(cation + anion if ANIONS[anion] == 1 else f"({cation})2{anion}")
        is_binary = self._target.elements.keys() == {cation, anion}
        state = 0 if is_binary else _stable_state(cation, state, anion)
        common = math.gcd(state, ANIONS[anion])
        if state:
            salt = _formula((cation, ANIONS[anion] // common), (anion, state // common))
            if can_be_neutral(salt):
                return salt
        return _formula((cation, 1))


def _take_organic_cation(amounts: dict[str, float]) -> dict[str, float]:
    """Take ammonium or its like out of a halide's `amounts`, and give how many there were."""
    part = {symbol: amounts[symbol] for symbol in "CHN" if symbol in amounts}
    if "N" in part and "O" not in amounts and not HALOGENS.isdisjoint(amounts):
        for cation in _ORGANIC_CATIONS:
            atoms = read_formula(cation).elements
            count = part["N"] / atoms["N"]
            if all(math.isclose(part.get(s, 0), count * atoms.get(s, 0)) for s in "CHN"):
                for symbol in part:
                    del amounts[symbol]
                return {cation: count}
    return {}


def _anions(amounts: Mapping[str, float]) -> list[str]:
    """Beside enough oxygen, S, Se, Te and N are the centres of oxyanions, and H is a proton."""
    centres = {s for s in ("N", "S", "Se", "Te") if amounts.get("O", 0) >= 3 * amounts.get(s, 0)}
    if "O" in amounts or "N" in amounts or not HALOGENS.isdisjoint(amounts):
        centres.add("H")
    return [symbol for symbol in ANIONS if symbol in amounts and symbol not in centres]


def _likeliest_states(cations: Mapping[str, float], charge: float) -> dict[str, int]:
    """The positive states that are most often reported, and that best cancel `charge`."""
    # By the charge so far: the logarithm of the best states' share of reports, and those states.
    best: dict[float, tuple[float, tuple[int, ...]]] = {0.0: (0.0, ())}
    for symbol, amount in cations.items():
        counts = {q: n for q, n in reported_states().get(symbol, {}).items() if q > 0} or {0: 1}
        shares = {q: n / sum(counts.values()) for q, n in counts.items()}
        grown = [
            (score + math.log(share), round(total + amount * state, 6), (*states, state))
            for total, (score, states) in best.items()
            for state, share in shares.items()
            if share >= _RARE_STATE
        ]
        kept = heapq.nlargest(_MOST_TRIED, grown, key=itemgetter(0))
        best = {total: (score, states) for score, total, states in reversed(kept)}
    unmet = _UNMET_CHARGE / max(charge, 1e-9)
    total = max(best, key=lambda total: best[total][0] - unmet * abs(total - charge))
    return dict(zip(cations, best[total][1], strict=True))


def _stable_state(cation: str, state: int, anion: str) -> int:
    """Soft anions don't hold a transition metal's high states: there is FeS, but no Fe2S3."""
    if anion == "N" and cation in _WITHOUT_A_NITRIDE:
        return 0
    if anion in HALOGENS or anion == "O":
        return state
    if cation not in TRANSITION_METALS:
        return min(state, 3) if cation in ("As", "Sb", "Bi") else state
    if anion == "N":
        return 3 if cation in _MONONITRIDE_FORMERS else 0
    return 4 if cation in ("Mo", "W") else min(state, lowest_usual_state(cation), 4)
