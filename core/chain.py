"""Runs a config's normalizers in order, and remembers the results."""

from collections.abc import Iterable, Sequence

from ..chemistry.formula import Formula, FormulaError, LimitError
from ..errors import PluginError
from ..parsers import limits
from ..parsers.component import Normalizer
from ..parsers.formulas.reader import read_formula

# A training run invents formulas without end, so the memory starts afresh when it is full.
_MOST_REMEMBERED = 20_000
_LONGEST_QUOTE = 60


class NormalizerChain:
    """Text to `Formula`. Threads may share it: its memory only ever saves work."""

    def __init__(self, normalizers: Iterable[Normalizer]) -> None:
        self._normalizers = tuple(normalizers)
        self._known: dict[str, Formula] = {}
        self._refused: dict[str, tuple[type[FormulaError], str]] = {}

    def read(self, text: str) -> Formula:
        """The formula, or a `FormulaError` that quotes the text and names the cause."""
        if (known := self._known.get(text)) is not None:
            return known
        if len(text) > limits.MAX_FORMULA_LENGTH:
            cause = f"it is longer than {limits.MAX_FORMULA_LENGTH} characters"
            raise LimitError(_message(text, cause))
        if (refusal := self._refused.get(text)) is None:
            if len(self._known) + len(self._refused) >= _MOST_REMEMBERED:
                self.forget()
            try:
                formula = self._normalize(text)
            except FormulaError as error:
                kind = LimitError if isinstance(error, LimitError) else FormulaError
                refusal = kind, _message(text, str(error))
                self._refused[text] = refusal
            else:
                self._known[text] = formula
                return formula
        raise refusal[0](refusal[1])

    def read_set(self, entries: Sequence[str]) -> frozenset[Formula]:
        """The set of formulas. One unreadable entry spoils it."""
        if len(entries) > limits.MAX_SET_SIZE:
            raise LimitError(f"the set has more than {limits.MAX_SET_SIZE} entries")
        if len("".join(entries)) > limits.MAX_SET_LENGTH:
            raise LimitError(f"the set is longer than {limits.MAX_SET_LENGTH} characters")
        try:
            return frozenset(map(self._known.__getitem__, entries))
        except KeyError:
            pass
        return frozenset(map(self.read, entries))

    def forget(self) -> None:
        """Empty the memory."""
        self._known.clear()
        self._refused.clear()

    def _normalize(self, text: str) -> Formula:
        for normalizer in self._normalizers:
            try:
                result = normalizer(text)
            except FormulaError:
                raise
            except Exception as error:
                raise PluginError(
                    f"the normalizer {normalizer.name!r} failed on {text!r}: {error!r}"
                ) from error
            if isinstance(result, str):
                text = result
            elif isinstance(result, Formula):
                return result
            else:
                raise PluginError(
                    f"the normalizer {normalizer.name!r} returned {result!r}, "
                    "not a string or a Formula"
                )
        return read_formula(text)


def _message(text: str, cause: str) -> str:
    quote = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
    return f"can't read {quote!r}: {cause}"
