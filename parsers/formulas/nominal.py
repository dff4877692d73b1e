"""The composition to weigh for a target: dopants on their sites, and shared sites in shares.

Only `verify` and `balance` ask for it, so scoring needs no ionic radii.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

from ...chemistry.formula import Amount, Formula, FormulaError, host_of, spell_amount
from ...chemistry.rounding import in_decimals
from ...chemistry.sites import UnclearSiteError, may_share_a_site, only_plausible, substituted
from .grammar import COUNT, read_formula
from .targets import UNSTATED_SHARES, TargetReading

_SYMBOL = re.compile("[A-Z][a-z]?")
_BARE_BRACKET = re.compile(r"(?<=[(\[{])(?:[A-Z][a-z]?){2,}(?=[)\]}])")
_LONG_FRACTION = re.compile(r"/\d\d")
_MOST_BRACKETS = 4


def to_weigh(reading: TargetReading, precursors: Collection[Formula]) -> TargetReading:
    """The reading with the formula to weigh, or without amounts where that is unclear."""
    if not reading.has_amounts:
        if UNSTATED_SHARES not in reading.losses:
            return reading
        advice = f"for equal shares, write {host_of(reading.material)}"
        return replace(reading, remarks=(*reading.remarks, advice))
    host, stated = host_of(reading.material), [each for each in reading.dopants if each.amount]
    try:
        formula, remarks = with_shares(host)
    except UnclearSiteError as error:
        return _asking(reading, str(error))
    if stated:
        try:
            amounts, placed = substituted(formula, stated, precursors)
        except UnclearSiteError as error:
            advice = "write the formula out, as Y2.94Ce0.06Al5O12 for Y3Al5O12:2%Ce"
            return _asking(reading, f"{error}; {advice}")
        formula, remarks = _spelt_like(formula, amounts), remarks + placed
    return replace(reading, formula=formula, remarks=(*reading.remarks, *remarks))


def with_shares(formula: Formula) -> tuple[Formula, list[str]]:
    """`(KNa)NbO3` becomes `(K0.5Na0.5)NbO3`, with a remark. `Bi2(CrNb)O7` is neutral as it is."""
    text = str(formula)
    sites = [
        site
        for site in dict.fromkeys(_BARE_BRACKET.findall(text))
        if may_share_a_site(_SYMBOL.findall(site), formula)
    ]
    if not sites:
        return formula, []
    equal = {site: _each(site, Fraction(1, len(_SYMBOL.findall(site)))) for site in sites}
    readings = {}
    if len(sites) <= _MOST_BRACKETS:
        for chosen in product(*((site, equal[site]) for site in sites)):
            with suppress(FormulaError):
                readings[chosen] = read_formula(_with(text, dict(zip(sites, chosen, strict=True))))
    found = only_plausible([*readings.values()])
    if found is None:
        ones = _with(text, {site: _each(site, 1) for site in sites})
        raise UnclearSiteError(
            f"({sites[0]}) may be a shared site; write {_with(text, equal)} for equal shares, or"
            f" {ones} for one of each"
        )
    return found, [
        f"({site}) holds one of each, as the charge or the structure needs"
        if site in _BARE_BRACKET.findall(str(found))
        else f"({site}) is taken as one site in equal shares"
        for site in sites
    ]


def _asking(reading: TargetReading, question: str) -> TargetReading:
    return replace(reading, has_amounts=False, remarks=(*reading.remarks, question))


def _each(site: str, amount: Amount) -> str:
    return "".join(symbol + spell_amount(amount) for symbol in _SYMBOL.findall(site))


def _with(text: str, sites: Mapping[str, str]) -> str:
    return _BARE_BRACKET.sub(lambda site: sites.get(site[0], site[0]), text)


def _spelt_like(host: Formula, amounts: Mapping[str, Amount]) -> Formula:
    """With the host's groups and water kept, where the changed elements stand outside them."""
    runs: dict[str, str] = {}
    site = ""
    for symbol, amount in amounts.items():
        site = symbol if symbol in host.elements else site
        if symbol != site or amount != host.elements[site]:
            whole = runs.get(site) or (symbol != site) * _each(site, amounts[site])
            runs[site] = whole + _each(symbol, amount)
    text = re.sub(rf"([A-Z][a-z]?)(?:{COUNT})?", lambda unit: runs.get(unit[1], unit[0]), str(host))
    with suppress(FormulaError):
        if (formula := read_formula(text)).elements == amounts and not _LONG_FRACTION.search(text):
            return formula
    return in_decimals(amounts)
