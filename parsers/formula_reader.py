"""`FormulaReader`: text to `Formula`, through a chain of normalizers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from ..chemistry.formula import Formula, FormulaError, LimitError, SlipError
from ..errors import ConfigError, PluginError
from ..notices import Notices
from . import limits
from .base import Normalizer
from .formulas.abbreviations import Abbreviations
from .formulas.grammar import read_formula
from .formulas.names import Names
from .formulas.spelling import Spelling
from .formulas.targets import TargetReading, out_of_its_sentence, read_target

USUAL_NORMALIZERS = (Spelling(), Abbreviations(), Names())

# A training run invents formulas without end, so the memory starts afresh when it is full.
_MOST_REMEMBERED = 20_000
_LONGEST_QUOTE = 60
# So many formulas that were read before are within the caps on a set.
_ALWAYS_FITS = limits.MAX_SET_LENGTH // limits.MAX_FORMULA_LENGTH
_NO_FORMULAS: frozenset[Formula] = frozenset()


class FormulaReader:
    """Reads precursors and targets. Threads may share it: its memory only ever saves work.

    A `Scorer`'s own, with its config's normalizers, is `scorer.reader`.
    """

    def __init__(self, normalizers: Iterable[Normalizer] = USUAL_NORMALIZERS) -> None:
        self._normalizers = tuple(normalizers)
        if not all(isinstance(each, Normalizer) for each in self._normalizers):
            raise ConfigError(
                "give `Normalizer` objects. For names, use Scorer(normalizers=…).reader"
            )
        self._known: dict[str, Formula] = {}
        # Each as a set of its own, since joining sets calls no `__hash__`.
        self._alone: dict[str, frozenset[Formula]] = {}
        self._refused: dict[str, Callable[[], FormulaError]] = {}
        self._targets: dict[str, TargetReading] = {}
        self._remarks = Notices("targets that are not read whole")

    @cached_property
    def stored(self) -> "FormulaReader":
        """The reader for datasets and references, which takes a likely slip as it is written."""
        return _StoredReader(self)

    def read(self, text: str) -> Formula:
        """The formula, or a `FormulaError` that quotes the text and names the cause."""
        if not isinstance(text, str):
            raise FormulaError(f"a formula must be a string, not {text!r:.80}")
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
                refusal = self._refused[text] = _refusal(text, error)
            else:
                self._known[text] = formula
                return formula
        raise refusal()

    def read_mined(self, text: str) -> Formula:
        """The same for a precursor that was cut out of a paper's sentence, as `TiO2(99.9` was."""
        try:
            return self.read(text)
        except FormulaError:
            if len(text) <= limits.MAX_FORMULA_LENGTH:
                with suppress(FormulaError):
                    return self.read(out_of_its_sentence(text, self.read))
            raise

    def read_target(self, text: str, *, quiet: bool = False) -> TargetReading:
        """The target. Unless `quiet`, a notice tells whatever its material leaves out."""
        if not isinstance(text, str):
            raise FormulaError(f"a target must be a string, not {text!r:.80}")
        if quiet:
            return read_target(text, self.read)
        if (reading := self._targets.get(text)) is None:
            reading = read_target(text, self.read)
            if len(self._targets) >= _MOST_REMEMBERED:
                self._targets.clear()
            self._targets[text] = reading
            if reading.losses:
                self._remarks.say(f"The target {text}: {'; '.join(reading.losses)}.")
        return reading

    def read_set(self, entries: Sequence[str]) -> frozenset[Formula]:
        """The set of formulas. One unreadable entry spoils it."""
        if len(entries) > limits.MAX_SET_SIZE:
            raise LimitError(f"the set has more than {limits.MAX_SET_SIZE} entries")
        try:
            is_short = len(entries) <= _ALWAYS_FITS or _is_short(entries)
            if is_short and type(entries) is not str:
                return _NO_FORMULAS.union(*map(self._alone.__getitem__, entries))
        except (KeyError, TypeError):
            pass
        if isinstance(entries, str) or not all(isinstance(entry, str) for entry in entries):
            raise FormulaError(f"a set is a list of strings, not {entries!r:.80}")
        if not _is_short(entries):
            raise LimitError(f"the set is longer than {limits.MAX_SET_LENGTH} characters")
        formulas = frozenset(map(self.read, entries))
        for entry in entries:
            if (known := self._known.get(entry)) is not None:
                self._alone[entry] = frozenset([known])
        return formulas

    def forget(self) -> None:
        """Empty the memory."""
        self._known.clear()
        self._alone.clear()
        self._refused.clear()
        self._targets.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return FormulaReader, (self._normalizers,)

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


class _StoredReader(FormulaReader):
    """Stored datasets hold slips such as Li3Po4, and must go on opening."""

    def __init__(self, strict: FormulaReader) -> None:
        # One memory for both. A slip never enters it, since only the strict reader fills it.
        vars(self).update(vars(strict), stored=self)
        self._strict = strict
        self._slips = Notices("likely slips")

    def read(self, text: str) -> Formula:
        try:
            return self._strict.read(text)
        except SlipError as slip:
            self._slips.say(f"Taken as written, though an answer would not be: {slip}.")
            return slip.literal

    def read_target(self, text: str, *, quiet: bool = False) -> TargetReading:
        try:
            return self._strict.read_target(text, quiet=quiet)
        except SlipError:
            return TargetReading(self.read(text))

    def __reduce__(self) -> tuple[Any, ...]:
        return _StoredReader, (self._strict,)


# For callers who bring no normalizers of their own.
DEFAULT_READER = FormulaReader()


def normalize(text: str) -> Formula:
    """Read a precursor's formula or name. Raises `FormulaError`, with the cause, to refuse it."""
    return DEFAULT_READER.read(text)


def _is_short(entries: Sequence[str]) -> bool:
    return len("".join(entries)) <= limits.MAX_SET_LENGTH


def _refusal(text: str, error: FormulaError) -> Callable[[], FormulaError]:
    """Makes the error anew each time: a remembered one would keep its traceback alive."""
    message = _message(text, str(error))
    if isinstance(error, SlipError):
        return partial(SlipError, message, error.literal)
    return partial(LimitError if isinstance(error, LimitError) else FormulaError, message)


def _message(text: str, cause: str) -> str:
    quote = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
    return f"can't read {quote!r}: {cause}"
