"""A row's `precedents`: likely sets and their probabilities, as `BaCO3 + TiO2: 0.9; …`.

Text, because it survives every file format and every trainer's loader unchanged.
"""

from collections.abc import Callable, Iterable, Sequence

from ..chemistry.formula import Formula, FormulaError
from ..errors import InputError
from ..files.text import excerpt
from ..rewards.attempt import Precedents

# A blank cell would mean that they were never counted.
_NONE = "none"
_MOST_SETS = 1_000
# Room for the default dataset's rows.
_MOST_REMEMBERED_SETS = 250_000
_USUAL_SET_LENGTH = 50


def spell_precedents(sets: Iterable[tuple[Sequence[str], float]]) -> str:
    return "; ".join(f"{' + '.join(each)}: {chance:.2g}" for each, chance in sets) or _NONE


def sets_in(text: str) -> list[list[str]]:
    """The sets as they are spelt, likeliest first."""
    return [item.rpartition(":")[0].strip().split(" + ") for item in text.split(";") if ":" in item]


class PrecedentReader:
    """Threads may share it: its memory only ever saves work."""

    def __init__(self, read_set: Callable[[Sequence[str]], frozenset[Formula]]) -> None:
        self._read_set = read_set
        # A training run meets each row once for every rollout of every epoch.
        self._known: dict[str, Precedents] = {}
        self._remembered_sets = 0

    def read(self, text: object) -> Precedents:
        if not isinstance(text, str):
            raise InputError(f"precedents are text such as 'BaO + TiO2: 0.1', not {excerpt(text)}")
        if (precedents := self._known.get(text)) is None:
            if self._remembered_sets >= _MOST_REMEMBERED_SETS:
                self._known, self._remembered_sets = {}, 0
            precedents = self._known[text] = self._read_anew(text)
            self._remembered_sets += max(len(precedents), len(text) // _USUAL_SET_LENGTH)
        return precedents

    def _read_anew(self, text: str) -> Precedents:
        items = [] if text == _NONE else text.split(";", _MOST_SETS)
        if len(items) > _MOST_SETS:
            raise InputError(f"precedents: there are more than {_MOST_SETS:,} sets")
        precedents: dict[frozenset[Formula], float] = {}
        for item in items:
            written, _, number = item.rpartition(":")
            try:
                chance = float(number)
                formulas = self._read_set(written.strip().split(" + "))
            except ValueError as error:
                cause = error if isinstance(error, FormulaError) else "it ends in no probability"
                raise InputError(f"precedents, {excerpt(item.strip())}: {cause}") from None
            if not 0 <= chance <= 1:
                raise InputError(f"precedents, {excerpt(item.strip())}: a probability is 0 to 1")
            # Two sets become one where a config ignores what tells them apart.
            is_new = formulas not in precedents
            precedents[formulas] = chance if is_new else min(1, precedents[formulas] + chance)
        return precedents
