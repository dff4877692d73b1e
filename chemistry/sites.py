"""Which site of its host a dopant takes, and whether a bracket's elements share one site."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from .charge import can_be_neutral
from .elements import HALOGENS, NONMETALS, SYMBOLS
from .formula import Amount, Formula, spell_amount
from .oxidation_states import reported_states

_CHALCOGENS = frozenset({"S", "Se", "Te"})
_PNICTOGENS = frozenset({"P", "As", "Sb", "Bi"})
_IONIC_ANIONS = HALOGENS | _CHALCOGENS | {"O", "N", "H"}
_METALS = SYMBOLS - NONMETALS - {"Te"}
_REFRACTORY = frozenset({"Ti", "Zr", "Hf", "V", "Nb", "Ta", "Cr", "Mo", "W"})
# Atoms for one of a refractory metal, in rock salt and in the diborides and disilicides.
_PER_METAL = {"C": 1, "N": 1, "B": 2, "Si": 2}

# The share of an element's reported structures that a state needs, in a host and as a dopant.
_HOST_SHARE = 0.03
_DOPANT_SHARE = 0.2
_ACTIVATOR_STATES = {"Mn": (2, 4), "Eu": (3, 2), "Ce": (3, 4), "Cr": (3,)}
_MOST_PARTIAL_SUMS = 200

# A misfit is the logarithm of the ratio of two radii, and more for each unit of charge between
# the ions. An ion fits a site that is too large better than one that is too small.
_PER_CHARGE = 0.1
_OVERSIZE = 1.5
_WORST_MISFIT = 0.6
# The next site must fit so many times worse, and worse by a margin. An ion of another charge
# needs the wider one, since what compensates it has a say too.
_CLEAR_RATIO = 1.45
_CLEAR_MARGIN = 0.08
_ALIOVALENT_MARGIN = 0.2

# Two ions of one charge may share a site if the logarithms of their radii are as near as this.
_ALIKE = 0.16
_COORDINATIONS = ("VI", "VII", "V", "VIII", "IV", "III")
# Shannon gives none. It is a little smaller than Pb2+.
_STANNOUS_RADIUS = 1.2

_LARGEST_GAP = Fraction(1, 2)
_ROUNDING = Fraction(1, 2000)


class UnclearSiteError(Exception):
    """The composition is open to more than one reading. The message says why."""


class Dopant(NamedTuple):
    """A dopant as it is written."""

    symbol: str
    # None if it is not stated.
    amount: Fraction | None = None
    # Whether the amount is a share of its site, rather than moles for one formula unit.
    is_share: bool = False
    charge: int | None = None


class _Fit(NamedTuple):
    misfit: float
    site: str
    state: int


def substituted(
    host: Formula, dopants: Sequence[Dopant], precursors: Collection[Formula]
) -> tuple[dict[str, Amount], list[str]]:
    """The amounts of the doped compound, and how they came about. Each dopant has an amount."""
    if held := [each.symbol for each in dopants if each.symbol in host.elements]:
        raise UnclearSiteError(f"the host holds {held[0]} already")
    if len({each.symbol for each in dopants}) < len(dopants):
        raise UnclearSiteError("a dopant is named twice")
    gap = _gap(host)
    moles = {each.symbol: each.amount or Fraction() for each in dopants}
    if not any(each.is_share for each in dopants) and sum(moles.values()) <= gap + _ROUNDING:
        return _filling(host, moles)

    states = _states(host)
    fits = {each.symbol: _site(each, host, states) for each in dopants}
    for each in (each for each in dopants if each.is_share):
        site = fits[each.symbol].site
        whole = host.elements[site] + (gap if host.elements[site] % 1 else 0)
        if whole % 1 or _has_a_twin(site, states):
            raise UnclearSiteError(f"a percentage may be of {site} alone, or of its whole site")
        moles[each.symbol] *= whole
    if gap and any(host.elements[fit.site] % 1 for fit in fits.values()):
        if abs(float(sum(moles.values()) - gap)) > _ROUNDING:
            raise UnclearSiteError("the host leaves room, but not for that much dopant")
        return _filling(host, moles)

    amounts, remarks = dict(host.elements), []
    for each in dopants:
        symbol, site, added = each.symbol, fits[each.symbol].site, moles[each.symbol]
        amounts[site] -= added
        if amounts[site] <= 0:
            raise UnclearSiteError(f"the dopants leave no {site}")
        share = f"{float(100 * added / host.elements[site]):.4g}%"
        remark = f"{symbol} replaces {share} of the {site}"
        if not each.is_share and host.elements[site] != 1:
            remark += (
                f", since {spell_amount(added)} is read as moles for one formula unit (for a share"
                f" of the site, write {spell_amount(100 * added)}%{symbol})"
            )
        remarks.append(remark)
        anion, state = _compensation(symbol, states, precursors)
        state = each.charge or state or fits[symbol].state
        if state != states[site]:
            ions = f"{_ion(symbol, state)} on the site of {_ion(site, states[site])}"
            if anion:
                amounts[anion] += added * (states[site] - state) / states[anion]
            how = f"is compensated by the amount of {anion}" if anion else "is not compensated"
            remarks.append(f"the charge of {ions} {how}")
    ordered: dict[str, Amount] = {}
    for symbol, amount in amounts.items():
        ordered |= {symbol: amount} | {s: moles[s] for s, fit in fits.items() if fit.site == symbol}
    return ordered, remarks


def residue(source: Formula, symbol: str) -> Formula:
    """What firing leaves of a dopant's source: its oxide, unless it is a halide or the like."""
    dry = source.anhydrous
    if len(dry.elements) <= 2:
        return dry
    return Formula({symbol: 2, "O": max(1, _states(dry)[symbol])})


def may_share_a_site(symbols: Collection[str], formula: Formula) -> bool:
    """Whether they are alike, as in (KNa), rather than an ion, (VO), or a compound, (PbS)."""
    sharers, others = set(symbols), formula.elements.keys() - symbols
    if not others or len(sharers) < len(symbols):
        return False
    if any(sharers <= family for family in (HALOGENS, _CHALCOGENS, _PNICTOGENS)):
        return True
    if sharers == {"C", "N"}:
        return others <= _REFRACTORY - {"Cr"}
    # Without oxygen, (InSb) and (GaAs) are compounds.
    return sharers <= _METALS and ("O" in others or sharers.isdisjoint({"As", "Sb"}))


def only_plausible(readings: Sequence[Formula]) -> Formula | None:
    """The one of several readings that charge or structure singles out, if there is one."""
    for is_plausible in (_has_refractory_ratio, _is_neutral_as_usual, _is_neutral_salt):
        if found := [each for each in readings if is_plausible(each)]:
            return found[0] if len(found) == 1 else None
    return None


def _has_refractory_ratio(formula: Formula) -> bool:
    amounts = formula.elements
    if amounts.keys() <= _REFRACTORY or not amounts.keys() <= _REFRACTORY.union(_PER_METAL):
        return False
    metals = sum(n for symbol, n in amounts.items() if symbol in _REFRACTORY)
    served = sum(Fraction(amounts.get(symbol, 0), n) for symbol, n in _PER_METAL.items())
    return 0.75 <= served / metals <= 1.05


def _is_neutral_as_usual(formula: Formula) -> bool:
    """With every element in its commonest state."""
    usual = {s: _common_states(s, _HOST_SHARE)[0] for s in formula.elements}
    return abs(sum(float(n) * usual[s] for s, n in formula.elements.items())) < 0.02


def _is_neutral_salt(formula: Formula) -> bool:
    """Alloys, carbides and the like would always pass."""
    is_salt = not (HALOGENS | {"O", "S", "Se"}).isdisjoint(formula.elements)
    return is_salt and can_be_neutral(formula)


def _gap(host: Formula) -> Amount:
    """What its cations lack of a whole number, as the 0.06 of Y2.94Al5O12."""
    gap = -sum(n for symbol, n in host.elements.items() if symbol not in _IONIC_ANIONS) % 1
    return gap if gap <= _LARGEST_GAP else 0


def _filling(host: Formula, moles: Mapping[str, Amount]) -> tuple[dict[str, Amount], list[str]]:
    items = list(host.elements.items())
    after = next((i for i, (_, amount) in enumerate(items, start=1) if amount % 1), len(items))
    remark = f"the host leaves room for {' and '.join(moles)}, so nothing is replaced"
    return dict([*items[:after], *moles.items(), *items[after:]]), [remark]


def _site(dopant: Dopant, host: Formula, states: Mapping[str, int]) -> _Fit:
    symbol = dopant.symbol
    anions = [each for each, state in states.items() if state < 0]
    if not anions or not _IONIC_ANIONS.issuperset(anions):
        raise UnclearSiteError(
            f"the host is no simple salt, so radii don't tell the site of {symbol}"
        )
    if symbol in NONMETALS - {"P"} or (symbol == "Te" and "O" not in anions):
        family = next((each for each in (HALOGENS, _CHALCOGENS) if symbol in each), frozenset())
        if len(alike := family.intersection(anions)) != 1:
            raise UnclearSiteError(f"{symbol} may replace an anion, or be counted for each metal")
        return _Fit(0, min(alike), states[min(alike)])

    own = (dopant.charge,) if dopant.charge else _dopant_states(symbol)
    sites = [each for each, state in states.items() if state > 0 and each not in ("H", "C", "N")]
    fits = sorted(
        min(_Fit(_misfit(symbol, state, site, states[site]), site, state) for state in own)
        for site in sites
    )
    # An organic cation or ammonium may be the site too.
    if len(fits) == 1 and not {"H", "N"} <= host.elements.keys():
        return _isovalent(fits[0], own, states)
    if not fits or fits[0].misfit > _WORST_MISFIT:
        raise UnclearSiteError(f"{symbol} fits no site by its charge and radius")
    best = fits[0]
    is_isovalent = best.state == states[best.site]
    margin = _CLEAR_MARGIN if is_isovalent else _ALIOVALENT_MARGIN
    clear = max(_CLEAR_RATIO * best.misfit, best.misfit + margin)

    def handicap(fit: _Fit) -> float:
        """The same ion prefers a site where it needs no compensation."""
        return _PER_CHARGE * (is_isovalent and best.state == fit.state != states[fit.site])

    if rivals := [fit for fit in fits[1:] if fit.misfit + handicap(fit) < clear]:
        names = " or ".join(fit.site for fit in (best, *rivals))
        depends = ", depending on its charge" * any(fit.state != best.state for fit in rivals)
        raise UnclearSiteError(f"{symbol} may replace {names}{depends}")
    return _isovalent(best, own, states)


def _has_a_twin(site: str, states: Mapping[str, int]) -> bool:
    """As Sr has in BaSrSiO4."""
    state = states[site]
    alike = (each for each in states if each != site and states[each] == state > 0)
    return any(
        min(_misfit(site, state, each, state), _misfit(each, state, site, state)) < _ALIKE
        for each in alike
    )


def _isovalent(fit: _Fit, own: Collection[int], states: Mapping[str, int]) -> _Fit:
    """A dopant that can have its site's charge is not said to need compensation."""
    return fit._replace(state=states[fit.site]) if states[fit.site] in own else fit


def _misfit(symbol: str, state: int, site: str, site_state: int) -> float:
    ours, theirs = _radius(symbol, state), _radius(site, site_state)
    if not ours or not theirs:
        return math.inf
    size = math.log(ours / theirs)
    return max(_OVERSIZE * size, -size) + _PER_CHARGE * abs(state - site_state)


def _compensation(
    symbol: str, states: Mapping[str, int], precursors: Iterable[Formula]
) -> tuple[str | None, int | None]:
    """The anion whose amount follows the dopant's source, and the dopant's state in that source.

    CaF2 takes up the third fluoride of EuF3. An oxide settles its oxygen with the atmosphere, and
    a semiconductor that is doped with an element gains electrons or holes.
    """
    anion, *others = (each for each, state in states.items() if state < 0)
    if others or anion == "O":
        return None, None
    brought = {
        _states(each)[symbol]
        for each in precursors
        if symbol in each.elements and len(each.elements) > 1
        if anion in HALOGENS or anion in each.elements
    }
    return (anion, min(brought)) if len(brought) == 1 and min(brought) > 0 else (None, None)


def _states(formula: Formula) -> dict[str, int]:
    """The likeliest oxidation states among those that come near to neutral."""
    # For each total charge so far: how unlikely its states are, and the states.
    partial: dict[Amount, tuple[float, tuple[int, ...]]] = {0: (0, ())}
    for symbol, amount in formula.elements.items():
        counts = reported_states().get(symbol, {})
        extended = sorted(
            (cost - math.log(counts.get(state, 1)), total + amount * state, (*states, state))
            for total, (cost, states) in partial.items()
            for state in _common_states(symbol, _HOST_SHARE)
        )[:_MOST_PARTIAL_SUMS]
        partial = {total: (cost, states) for cost, total, states in reversed(extended)}
    # A unit of charge weighs as much as a state that is fifty times rarer.
    best = min(partial, key=lambda total: partial[total][0] + 4 * abs(float(total)))
    return dict(zip(formula.elements, partial[best][1], strict=True))


def _dopant_states(symbol: str) -> Sequence[int]:
    usual = [state for state in _common_states(symbol, _DOPANT_SHARE) if state > 0]
    if not usual:
        raise UnclearSiteError(f"{symbol} forms no cation")
    return _ACTIVATOR_STATES.get(symbol, usual)


@cache  # bounded: elements times shares
def _common_states(symbol: str, share: float) -> Sequence[int]:
    """The commonest first."""
    counts = reported_states().get(symbol, {})
    common = [state for state, n in counts.items() if n >= share * sum(counts.values())]
    return sorted(common, key=lambda state: -counts[state]) or [0]


@cache  # bounded: elements times one-digit charges
def _radius(symbol: str, state: int) -> float | None:
    """Shannon's crystal radius, high-spin and nearest to an octahedron, in the nearest state."""
    from pymatgen.core.periodic_table import Element

    if (symbol, state) == ("Sn", 2):
        return _STANNOUS_RADIUS
    listed = Element(symbol).data.get("Shannon radii") or {}
    if not (cations := {int(n): shells for n, shells in listed.items() if n.isdigit()}):
        return None
    shells = cations[min(cations, key=lambda n: abs(n - state))]
    spins = next((shells[each] for each in _COORDINATIONS if each in shells), None)
    return max(float(each["crystal_radius"]) for each in spins.values()) if spins else None


def _ion(symbol: str, state: int) -> str:
    return f"{symbol}{abs(state) if abs(state) > 1 else ''}{'+' if state > 0 else '-'}"
