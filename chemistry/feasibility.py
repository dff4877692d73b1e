"""Whether positive amounts of a few sources can add up to a target, decided in whole numbers.

`Mixture` finds the amounts too, and takes ten to a hundred times as long.
"""

from collections.abc import Collection, Mapping, Sequence
from math import lcm

from .units import Amount

# Each elimination may square the number of inequalities.
_MOST_ROWS = 40

# The factors of a sum over the unknowns, and whether it must be above 0 rather than at least 0.
_Inequality = tuple[list[int], bool]


def can_add_up(
    sources: Sequence[Mapping[str, Amount]], target: Mapping[str, Amount], exactly: Collection[str]
) -> bool | None:
    """To just the target's amounts of `exactly`, and to at least its others. None if too costly."""
    # A source of one element makes up whatever is left of it, so it needs no unknown.
    held = [source.keys() & target.keys() for source in sources]
    topped_up = {symbol for symbols in held if len(symbols) == 1 for symbol in symbols}
    mixed = [source for source, symbols in zip(sources, held, strict=True) if len(symbols) > 1]
    # The last unknown is the amount of the target.
    columns = [_whole([each.get(symbol, 0) for symbol in target]) for each in mixed]
    columns.append([-n for n in _whole([*target.values()])])
    equations, unknowns = [], range(len(columns))
    rows: list[_Inequality] = [
        ([0] * i + [1] + [0] * (len(columns) - i - 1), True) for i in unknowns
    ]
    for symbol, row in zip(target, zip(*columns, strict=True), strict=True):
        if symbol not in exactly:
            rows.append(([*row], False))
        elif symbol in topped_up:
            rows.append(([-n for n in row], True))
        else:
            equations.append([*row])
    while equations:
        pivot = equations.pop()
        if (at := next((i for i in unknowns if pivot[i]), None)) is not None:
            equations = [_without(at, each, pivot) for each in equations]
            rows = [(_without(at, each, pivot), strict) for each, strict in rows]
            if any(strict and max(each) <= 0 for each, strict in rows):
                return False
    # Fourier and Motzkin's elimination: each lower bound of an unknown must be below each upper.
    for at in unknowns:
        lower = [each for each in rows if each[0][at] > 0]
        upper = [each for each in rows if each[0][at] < 0]
        if len(lower) * len(upper) > _MOST_ROWS:
            return None
        rows = [each for each in rows if not each[0][at]]
        rows += [(_without(at, a, b), s or t) for a, s in upper for b, t in lower]
    return not any(strict for _, strict in rows)


def _whole(amounts: Sequence[Amount]) -> list[int]:
    ratios = [amount.as_integer_ratio() for amount in amounts]
    scale = lcm(*[denominator for _, denominator in ratios])
    return [numerator * scale // denominator for numerator, denominator in ratios]


def _without(at: int, row: list[int], pivot: list[int]) -> list[int]:
    """A positive multiple of the row, plus the multiple of `pivot` that cancels one unknown."""
    if not row[at]:
        return row
    own, other = (pivot[at], -row[at]) if pivot[at] > 0 else (-pivot[at], row[at])
    return [own * a + other * b for a, b in zip(row, pivot, strict=True)]
