"""Whether positive amounts of the precursors hold the target's elements in its proportions.

`_can_add_up` only decides it, in whole numbers. `Mixture` finds the amounts too, and takes ten to a
hundred times as long.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from importlib import import_module
from math import lcm

from .formula import Amount, Amounts, Formula
from .sources import foreign_elements, missing_elements

# The least a precursor must contribute, as a share of the most it could, to count as consumed.
_LEAST_SHARE = 1e-6

# Each elimination may square the number of inequalities.
_MOST_ROWS = 40

# The factors of a sum over the unknowns, and whether it must be above 0 rather than at least 0.
_Inequality = tuple[list[int], bool]

NO_PROPORTIONS = "no amounts use every precursor and give the target's proportions"

# A quantity of either sign that a mole of each substance carries, such as its spare oxygen.
Tally = Callable[[Formula], Amount]


def proportions_fault(
    precursors: Collection[Formula], target: Formula, volatile: Collection[str]
) -> str | None:
    """Why no amounts do, if any surplus of the `volatile` elements may leave."""
    if missing := missing_elements(precursors, target, exempt="O"):
        return f"no source of {', '.join(sorted(missing))}"
    if foreign := foreign_elements(precursors, target, volatile):
        return f"{', '.join(foreign)} cannot leave as a gas"
    # Each precursor then carries one element of the target, in any amount that is wanted.
    if target.elements.keys() & volatile <= {"O"} and all(
        len(precursor.elements.keys() - volatile) <= 1 for precursor in precursors
    ):
        return None
    sources, exactly, at_least = _wanted(precursors, target, volatile)
    possible = _can_add_up([each.elements for each in sources], exactly | at_least, exactly)
    if possible is None:
        possible = mixture(in_order(precursors), target, volatile)[1].possible
    return None if possible else NO_PROPORTIONS


def in_order(precursors: Iterable[Formula]) -> list[Formula]:
    """An order that does not depend on the hash seed."""
    return sorted(precursors, key=lambda precursor: sorted(precursor.elements.items()))


class Mixture:
    """Amounts x > 0 such that the sources give `exactly` some elements and `at_least` others.

    Every source holds an element of `exactly`. Most recipes are settled in exact fractions, by
    fixing in turn each source that is the last one for an element; a linear program does the rest.
    """

    def __init__(self, sources: Sequence[Amounts], exactly: Amounts, at_least: Amounts) -> None:
        self._sources = sources
        self._exact = sorted(exactly)
        self._lacking = {**exactly, **at_least}
        # The open sources, each with the elements of `exactly` that it holds.
        self._open = {i: source.keys() & exactly.keys() for i, source in enumerate(sources)}
        self._shares: list[float] = []
        self._amounts: dict[int, Fraction] = {}
        self.possible = self._fix_last_sources() and self._settle_rest()

    def amounts(self) -> tuple[list[Fraction], Collection[int]] | None:
        """Exact amounts, and the places of those that could be chosen otherwise."""
        if not self.possible:
            return None
        amounts = dict(self._amounts)
        free: Collection[int] = self._open.keys()
        if self._shares:
            solved = self._exact_solution()
            if solved is None:  # the program was feasible only within its tolerance
                return None
            amounts.update(zip(self._open, solved[0], strict=True))
            free = free if solved[1] else ()
        else:
            for i, (symbol,) in self._open.items():
                amounts[i] = self._most(i) / len(self._holders(symbol))
        return [amounts[i] for i in range(len(self._sources))], free

    def _holders(self, symbol: str) -> list[int]:
        return [i for i, held in self._open.items() if symbol in held]

    def _most(self, i: int) -> Fraction:
        return min(Fraction(self._lacking[s]) / self._sources[i][s] for s in self._open[i])

    def _fix_last_sources(self) -> bool:
        waiting = set(self._exact)
        while waiting:
            symbol = min(waiting)
            waiting.remove(symbol)
            holders = self._holders(symbol)
            lacking = self._lacking[symbol]
            if lacking < 0 or bool(lacking) != bool(holders):
                return False
            if len(holders) == 1:
                (i,) = holders
                source = self._sources[i]
                amount = self._amounts[i] = Fraction(lacking) / source[symbol]
                for other in source.keys() & self._lacking.keys():
                    self._lacking[other] -= amount * source[other]
                waiting |= self._open.pop(i) - {symbol}
        return True

    def _rows(self) -> list[str]:
        return sorted(symbol for symbol, amount in self._lacking.items() if amount > 0)

    def _settle_rest(self) -> bool:
        rows = self._rows()
        if not self._open:
            return not rows
        if all(len(held) == 1 for held in self._open.values()) and set(rows) <= set(self._exact):
            return True
        self._shares = self._evenest_shares(rows)
        return bool(self._shares)

    def _evenest_shares(self, rows: Sequence[str]) -> list[float]:
        """Maximise the least share t. Shares are t + y with y >= 0, and every row sums to 1."""
        import numpy as np
        from scipy.optimize import LinearConstraint, milp

        lacking = np.array([[float(self._lacking[symbol])] for symbol in rows])
        held = [[float(self._sources[i].get(symbol, 0)) for i in self._open] for symbol in rows]
        is_exact = np.array([symbol in self._exact for symbol in rows])
        matrix = np.array(held) / lacking
        matrix /= matrix[is_exact].max(axis=0)
        # Without integer variables `milp` solves a linear program, at half the cost of `linprog`.
        result = milp(
            c=[0.0] * len(self._open) + [-1.0],
            constraints=LinearConstraint(
                np.column_stack([matrix, matrix.sum(axis=1)]), 1, np.where(is_exact, 1, np.inf)
            ),
        )
        if result.x is None or result.x[-1] < _LEAST_SHARE:
            return []
        return [float(share + result.x[-1]) for share in result.x[:-1]]

    def _exact_solution(self) -> tuple[list[Fraction], bool] | None:
        """Exact amounts near the program's, and whether other amounts would do."""
        rows = self._rows()
        # In the program's units: a column is the most of a source, and every row sums to 1.
        columns = [
            [self._most(i) * self._sources[i].get(s, 0) / self._lacking[s] for s in rows]
            for i in self._open
        ]
        guesses = list(self._shares)
        surpluses = [
            (sum(share * column[r] for share, column in zip(guesses, columns, strict=True)) - 1, r)
            for r, symbol in enumerate(rows)
            if symbol not in self._exact
        ]
        # The last columns keep their rounded guesses, so a surplus of about zero must come last.
        for surplus, r in sorted(surpluses, reverse=True):
            columns.append([Fraction(-(other == r)) for other in range(len(rows))])
            guesses.append(max(surplus, 0.0))
        pivots = _eliminate([[*row, Fraction(1)] for row in zip(*columns, strict=True)])
        if len(columns) in pivots:  # a row now reads 0 = 1
            return None
        count = len(self._open)
        for denominator in (12, 10**4, 10**9):  # the simplest fractions that work
            values = [Fraction(guess).limit_denominator(denominator) for guess in guesses]
            free = [(j, value) for j, value in enumerate(values) if j not in pivots]
            for j, row in pivots.items():
                values[j] = row[-1] - sum(row[other] * value for other, value in free)
            if min(values[:count]) > 0 and min(values) >= 0:
                amounts = [v * self._most(i) for v, i in zip(values, self._open, strict=False)]
                return amounts, bool(free)
        return None


def mixture(
    precursors: Sequence[Formula],
    target: Formula,
    volatile: Collection[str],
    conserved: Iterable[Tally] = (),
) -> tuple[list[Formula], Mixture]:
    """The precursors that hold a non-volatile element, and the problem of their amounts."""
    sources, exactly, at_least = _wanted(precursors, target, volatile)
    columns = [dict(source.elements) for source in sources]
    for number, tally in enumerate(conserved):
        # Adding enough of the kept atoms, which are conserved too, makes it one more element.
        counts = [
            (tally(each), sum(n for s, n in each.elements.items() if s not in volatile))
            for each in (*sources, target)
        ]
        shift = 1 + max(-Fraction(value) / kept for value, kept in counts)
        for column, (value, kept) in zip((*columns, exactly), counts, strict=True):
            column[str(number)] = value + shift * kept
    return sources, Mixture(columns, exactly, at_least)


def load_solver() -> None:
    """Import SciPy now, rather than within the first score."""
    import_module("scipy.optimize")


def _eliminate(rows: list[list[Fraction]]) -> dict[int, list[Fraction]]:
    """Gauss-Jordan elimination: the reduced rows, by the column of their leading 1."""
    pivots: dict[int, list[Fraction]] = {}
    for row in rows:
        column = next((j for j, value in enumerate(row) if value), None)
        if column is None:
            continue
        row[:] = [value / row[column] for value in row]
        for other in rows:
            if other is not row and (factor := other[column]):
                other[:] = [a - factor * b for a, b in zip(other, row, strict=True)]
        pivots[column] = row
    return pivots


def _can_add_up(
    sources: Sequence[Amounts], target: Amounts, exactly: Collection[str]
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


def _wanted(
    precursors: Iterable[Formula], target: Formula, volatile: Collection[str]
) -> tuple[list[Formula], dict[str, Amount], dict[str, Amount]]:
    """The sources, what they must give exactly, and what at least.

    Any surplus of a volatile element can leave, so those need only reach the target's amount; and
    not even that if an additive, whose amount is free, supplies them.
    """
    sources, unlimited, leaving = [], {"O"}, frozenset(volatile)
    for each in precursors:
        if leaving.issuperset(each.elements):
            unlimited.update(each.elements)
        else:
            sources.append(each)
    exactly = {s: n for s, n in target.elements.items() if s not in leaving}
    at_least = {s: n for s, n in target.elements.items() if s in leaving and s not in unlimited}
    return sources, exactly, at_least
