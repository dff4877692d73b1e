"""The compositions that a target's rounded amounts may stand for: Mg0.33Nb0.67 for Mg1/3Nb2/3."""

from collections import Counter
from collections.abc import Collection, Iterator
from fractions import Fraction

from .formula import Amount, Amounts, Formula, spell_amount
from .sources import supplies

_LARGEST_DENOMINATOR = 12
# As shares of the amount. A twelfth is 4.2% more than 0.08, and a third 1% more than 0.33.
_MOST_ERROR = Fraction(45, 1000)
_ERROR_OF_A_THIRD = Fraction(11, 1000)


def unrounded(precursors: Collection[Formula], target: Formula) -> Iterator[Formula]:
    """Targets within rounding of this one, in the proportions of its ready-made precursors."""
    held = {each: supplies(each) for each in precursors}
    mixed = [each for each, symbols in held.items() if len(symbols) > 1]
    if not any(n.denominator > 2 for each in (*mixed, target) for n in each.elements.values()):
        return
    amounts = target.elements
    sources = Counter(symbol for symbols in held.values() for symbol in symbols)
    fitted: dict[str, Amount] = {}
    for each in mixed:
        tied = {s: each.elements[s] for s in held[each] if sources[s] == 1 and s in amounts}
        fitted |= _fitted(tied, amounts) if len(tied) > 1 else {}
    # Where two of them share an element, as MgNb2O6 and ZnNb2O6 do, neither sets a ratio.
    simple = {s: _simplest(amounts[s]) for each in mixed for s in held[each] if s in amounts}
    for changes in (fitted, simple):
        if any(amounts[symbol] != n for symbol, n in changes.items()):
            yield Formula({**amounts, **changes})


def in_decimals(amounts: Amounts) -> Formula:
    """The exact amounts, spelt as N8.0133 rather than as N601/75."""

    def spelt(amount: Amount) -> str:
        text = spell_amount(amount)
        if "/" in text and amount.denominator > _LARGEST_DENOMINATOR:
            return spell_amount(round(Fraction(amount), 4 if amount > 0.1 else 7))
        return text

    formula = Formula(amounts)
    if all(spelt(n) == spell_amount(n) for n in amounts.values()):
        return formula
    text = "".join(symbol + spelt(n) * (n != 1) for symbol, n in amounts.items())
    return Formula._trusted({**formula.elements}, text)


def _fitted(tied: Amounts, amounts: Amounts) -> Amounts:
    """The multiple of what one precursor alone brings that rounds to the target's amounts."""
    # The site stays as full as it was written, unless a simple fraction fits.
    filling = Fraction(sum(amounts[symbol] for symbol in tied)) / sum(tied.values())
    simple = filling.limit_denominator(_LARGEST_DENOMINATOR)
    for moles in (simple, filling, *sorted(Fraction(amounts[s]) / n for s, n in tied.items())):
        # Of three amounts, one is often rounded the wrong way to fill the site: 0.33, 0.33, 0.34.
        slack = Fraction(3, 2) if len(tied) > 2 and moles == filling else 1
        if all(
            abs(moles * n - amounts[s]) <= slack * max(_error(amounts[s]), moles * _error(n))
            for s, n in tied.items()
        ):
            return {symbol: moles * n for symbol, n in tied.items()}
    return {}


def _simplest(amount: Amount) -> Amount:
    for denominator in (_LARGEST_DENOMINATOR, 30):
        simple = Fraction(amount).limit_denominator(denominator)
        if abs(simple - amount) <= _error(amount):
            return simple
    return amount


def _error(amount: Amount) -> Amount:
    """How far rounding may have moved it. Tenths, quarters and fractions such as 1/3 are exact."""
    digits = next((n for n in range(9) if 10**n % amount.denominator == 0), 0)
    if digits < 2 or amount.denominator == 4:
        return 0
    half_a_digit = min(Fraction(1, 2 * 10**digits), _MOST_ERROR * amount)
    if digits == 2:
        return half_a_digit
    # It may be a multiple of a rounded amount, as in (Mg0.33Nb0.67)0.9.
    return max(half_a_digit, min(_ERROR_OF_A_THIRD * amount, Fraction(4, 1000)))
