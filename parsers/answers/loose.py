"""Reads the shapes that need no code fence: the last bare list, outline or table."""

import re
from itertools import accumulate

from .. import limits
from .answer import END_OF_TURN, Answer, Status, break_of, trailing_text
from .boxes import unboxing
from .fenced import code_blocks
from .objects import find_literal
from .outlines import Found, find_outline
from .punctuation import straightened
from .rewriting import Rewritten
from .slips import mending
from .spans import Spans
from .tables import find_table
from .tags import TAG, read_tag
from .tool_calls import bare_calls

_MARGIN = 10  # lines
_MOST_TAGS = 200
_UNSEEN = re.compile(rf"{END_OF_TURN.pattern}|[\u200b-\u200d\u2060\ufeff]++")
# CJK punctuation brings its own space.
_CJK_STOPS = (
    (re.compile(r"(?:(?<=^\d)|(?<=^\d\d))、|。++", re.MULTILINE), ". "),
    (re.compile(r"(?<=[\w*）)])："), ": "),
    (re.compile(r"(?<=[\w)])（(?=[^（）\n]{0,40}[\u3040-\u9fff])"), " ("),
)
_FENCE = re.compile("```")
_LINE_BREAK = re.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]|; (?=\d\d?[.)] )")
# What closes the markup around a list, or its sentence.
_CLOSING_MARKS = re.compile(r"(?>\s*+(?:[$*`~}.。](?![^\s$*`~}.\\<])|\\[)\]])){0,20}+")


def read_loose(text: str, start: int, target: str | None) -> Answer | None:
    """The shape after `start` that ends last, within the window at the end of the text."""
    end = len(text.rstrip())
    begin = max(start, end - limits.MAX_LOOSE_LENGTH)
    window = _tidied(text[begin:end], begin)
    all_lines = window.text.removesuffix("\n").split("\n")
    lines = all_lines[-limits.MAX_LOOSE_LINES :]
    if skipped := sum(len(line) + 1 for line in all_lines[: -len(lines)]):
        window.apply([(0, skipped, "")])
    is_cut = begin > start or skipped > 0

    literal = find_literal(window.text, target)
    # Only what follows a list of lists can replace it.
    after = window.text.count("\n", 0, literal.end) + 1 if literal and not literal.is_flat else 0
    outside = [""] * after + lines[after:]
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    shapes = (find_outline(outside, starts, target), find_table(outside, starts, target))
    found = max(filter(None, shapes), key=_strength, default=None)

    problem = None
    if literal and not (found and (found.has_several or literal.is_flat)):
        if is_cut and literal.is_flat:
            return Answer(problem=Status.OVER_LIMIT)
        sets, spans, end = literal.sets, literal.spans, window.written_end(literal.end)
        if not literal.is_closed:
            problem, end = Status.TRUNCATED, break_of(text, window.written_end(literal.start + 1))
    elif found is None:
        return None
    elif is_cut and found.first_line < _MARGIN and not found.shows_its_start:
        # The list may have begun before the window, and then every rank would be too good.
        return Answer(problem=Status.OVER_LIMIT)
    else:
        sets, spans, end = found.sets, found.spans, window.written_end(found.end)
    written = Spans(text, sets, window.written_spans(spans))
    return Answer(sets, problem, trailing=_trailing(text, end), spans=written)


def _strength(shape: Found) -> tuple[bool, int]:
    return shape.has_several, shape.last_line


def _tidied(text: str, offset: int) -> Rewritten:
    window = Rewritten(text, offset)
    window.replace(_UNSEEN, "")
    tags = list(TAG.finditer(window.text))[-_MOST_TAGS:]
    window.apply((*tag.span(), "\n") for tag in tags if _wraps_the_answer(tag))
    if not text.isascii():
        for pattern, replacement in _CJK_STOPS:
            window.replace(pattern, replacement)
        window.text = straightened(window.text)
    for edits in (bare_calls, unboxing, mending):
        window.apply(edits(window.text))
    window.replace(_FENCE, " ")
    window.replace(_LINE_BREAK, "\n")
    return window


def _wraps_the_answer(tag: re.Match[str]) -> bool:
    """Whether it is one such as <output>. The same word in a list's brackets is a set."""
    before = tag.string[max(0, tag.start() - 20) : tag.start()].rstrip(" ")
    is_item = tag[0].startswith("[") and (before.endswith((",", "[")) or tag[0].startswith("[["))
    return not is_item and read_tag(tag[0]).names_answer


def _trailing(text: str, end: int) -> str:
    for block in code_blocks(text) or ():
        if block.start <= end <= block.end and block.after is not None:
            return trailing_text(text, block.after)
    marks = _CLOSING_MARKS.match(text, end)
    return trailing_text(text, marks.end() if marks else end)
