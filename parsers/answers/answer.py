"""What a parser found in a completion, and where it stands in the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import overload

from ...chemistry.conditions import Conditions
from ..limits import MAX_LOOSE_LENGTH
from .tags import TAG, read_tag

Span = tuple[int, int]
END_OF_TURN = re.compile(r"<[|｜][^|｜<\s]{1,30}[|｜]>|</s>|<(?:eos|pad|end_of_turn)>")
_NEW_PARAGRAPH = re.compile(r"\n[ \t\r]*+\n(?=[^\W\d_])")
_PROSE = re.compile(r"[a-z]{2} [a-z]{2}")
_REMARK = re.compile(r"[*`$ ]{0,6}+(?::|→|-+>|[-–—] )")

# A bracket inside a string, as in "K3[Fe(CN)6]", closes no set.
_SET = re.compile(r"""\[(?>[^"'\]]++|"[^"]*+"|'[^']*+')*+\]""")


class Status(StrEnum):
    """Why a completion scored as it did."""

    MATCHED = "matched"
    NO_MATCH = "no_match"
    NO_ANSWER = "no_answer"
    TRUNCATED = "truncated"
    TOO_LONG = "too_long"
    OVER_LIMIT = "over_limit"


@dataclass(frozen=True, slots=True)
class Answer:
    """Every precursor set written, best first, as strings."""

    sets: Sequence[Sequence[str]] = ()
    # The status to report if no set matches, when there is more to say than "no match".
    problem: Status | None = None
    # Whether the sets were a list of lists in a closed code fence.
    fenced: bool = False
    # The text after the list and its fence or closing tag, less end-of-turn tokens.
    trailing: str = ""
    # How to fire each set, from a parser that reads that.
    conditions: Sequence[Conditions] = ()
    # For each set, `text[start:end]` is that set as written. Empty if the parser gives no places.
    spans: Sequence[Span] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        # A string would pass for a set of its letters, and "CO" would match C and O.
        if str in map(type, self.sets):
            raise TypeError("each set must be a list of strings, not one string")


OVER_LIMIT = Answer(problem=Status.OVER_LIMIT)


class Spans(Sequence[Span]):
    """The spans that built-in parsers give, which know what text and sets they are for.

    `found` is the spans, or where a list of lists of plain strings starts, to be read on use.
    """

    __slots__ = ("_found", "sets", "text")

    def __init__(self, text: str, sets: Sequence[Sequence[str]], found: list[Span] | int) -> None:
        self.text, self.sets, self._found = text, sets, found

    def _spans(self) -> list[Span]:
        found = self._found
        if isinstance(found, int):
            written = islice(_SET.finditer(self.text, found + 1), len(self.sets))
            self._found = found = [each.span() for each in written]
        return found

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | Sequence[Span]:
        return self._spans()[index]

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans())

    def __len__(self) -> int:
        return len(self._spans())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._spans() == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self._spans()))

    def __repr__(self) -> str:
        return repr(self._spans())


def trailing_text(text: str, end: int) -> str:
    """An answer's `trailing`, for a list that ends there."""
    rest = text[end:].lstrip()[:MAX_LOOSE_LENGTH]
    if not rest:
        return ""
    if (found := TAG.match(rest)) and (tag := read_tag(found[0])).closes and tag.names_answer:
        rest = rest[found.end() :]
    return END_OF_TURN.sub("", rest).strip()


def break_of(text: str, start: int) -> int:
    """Where a list that starts there and never closes gives way to prose, or the text ends."""
    paragraph = _NEW_PARAGRAPH.search(text, start)
    return paragraph.start() if paragraph else len(text)


def goes_on(answer: Answer, text: str) -> bool:
    """Whether the text goes on after its list. If its parser doesn't say, later words show it."""
    if answer.trailing.strip() or answer.spans or not (answer.sets and answer.sets[-1]):
        return bool(answer.trailing.strip())
    start = text.rfind(last := answer.sets[-1][-1])
    return start >= 0 and bool(_PROSE.search(text, start + len(last)))


def finished_part(answer: Answer, text: str) -> Answer:
    """The answer in a text that was cut off, less a last set of which the cut may have taken part.

    A set is finished by its bracket, by a remark or an arrow, or by the end of its line. One that
    has a line for each precursor needs a blank line.
    """
    spans = () if answer.fenced or answer.problem else spans_for(answer, text)
    if not (spans and len(spans) == len(answer.sets) and answer.sets[-1]):
        return answer
    start, end = spans[-1]
    written, rest = text[start:end], text[end:]
    has_lines = "\n" in written
    if any(map(str.isalnum, rest)) or rest.count("\n") > has_lines or written.endswith(("]", "}")):
        return answer
    _, last, tail = written.rpartition(answer.sets[-1][-1])
    if last and not has_lines and _REMARK.match(tail):
        return answer
    kept = answer.sets[:-1]
    places = Spans(text, kept, list(spans[:-1]))
    return Answer(kept, Status.TRUNCATED, conditions=answer.conditions[: len(kept)], spans=places)


def spans_for(answer: Answer, text: str) -> Sequence[Span]:
    """The answer's spans in the text that its parser was given.

    A plugin may hand a built-in parser another text, or change its sets. Those spans are stale.
    """
    spans = answer.spans
    if isinstance(spans, Spans) and not (spans.sets is answer.sets and text.startswith(spans.text)):
        return ()
    return spans
