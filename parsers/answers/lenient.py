"""The `lenient` parser: the fenced list, and the other shapes that models write."""

import re
from dataclasses import replace
from itertools import chain

from .. import limits
from ..component import Parser
from .answer import END_OF_TURN, Answer, Status, trailing_text
from .boxes import unboxed
from .fenced import read_fenced
from .literal import TooDeepError
from .objects import find_literal
from .outlines import find_outline
from .slips import mend_slips
from .tables import find_table
from .tool_calls import without_bare_calls

_OPENING_TAG = "<answer>"
_CLOSING_TAG = "</answer>"
_NEXT_ITEM = re.compile(r"; (?=\d\d?[.)] )")
_MARGIN = 10  # lines
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


class Lenient(Parser):
    """Also reads bare lists, JSON objects, answer tags, outlines, tables and reactions."""

    name = "lenient"
    formats = frozenset({"sets", "conditions"})

    def __call__(self, text: str, target: str | None) -> Answer:
        _, opened, rest = text.rpartition(_OPENING_TAG)
        tagged, closed, after = rest.partition(_CLOSING_TAG)
        # Both readings below may run, so the first must be short.
        is_tagged = opened and len(tagged) <= limits.MAX_TAGGED_LENGTH
        if is_tagged and "```" not in after.strip().removeprefix("```"):
            answer = _read(tagged, target)
            if answer.sets:
                at = len(text) - len(rest)
                return replace(
                    answer,
                    trailing=trailing_text(after, 0) if closed else answer.trailing,
                    spans=[(at + start, at + end) for start, end in answer.spans],
                )
        return _read(text, target)


def _read(text: str, target: str | None) -> Answer:
    fenced, start = read_fenced(text)
    if fenced.problem is Status.OVER_LIMIT:
        return fenced
    written = "".join(chain.from_iterable(fenced.sets))
    if start and (fenced.problem or "<not a" in written) and (mended := _mend(text[start:])):
        return mended
    # Entries without quotes, or objects for sets, are read again below.
    if any(not entry.startswith("<not a") for entries in fenced.sets for entry in entries):
        return replace(fenced, problem=None) if fenced.problem is Status.NO_ANSWER else fenced
    try:
        loose = _read_loose(text[start:], target)
    except TooDeepError:
        return Answer(problem=Status.OVER_LIMIT)
    return loose or fenced


def _mend(block: str) -> Answer | None:
    """The answer of the code block that the text starts in, if a slip was all that spoiled it."""
    code, fence, _ = block[: limits.MAX_TAGGED_LENGTH].partition("```")
    if (not fence and len(code) < len(block)) or (mended := mend_slips(code)) == code:
        return None
    answer, _ = read_fenced(f"```python\n{mended}\n{fence}")
    return Answer(answer.sets, None if fence else Status.TRUNCATED) if answer.sets else None


def _read_loose(text: str, target: str | None) -> Answer | None:
    """The shape that ends last, within the window at the end of the text."""
    text = text.rstrip()
    window = END_OF_TURN.sub("", text[-limits.MAX_LOOSE_LENGTH :]).translate(_STRAIGHT_QUOTES)
    window = mend_slips(unboxed(without_bare_calls(window)))
    all_lines = _NEXT_ITEM.sub("\n", window.replace("```", " ")).splitlines()
    lines = all_lines[-limits.MAX_LOOSE_LINES :]
    is_cut = len(text) > limits.MAX_LOOSE_LENGTH or len(lines) < len(all_lines)
    window = "\n".join(lines)

    literal = find_literal(window, target)
    outside = lines
    if literal and not literal.is_flat:
        # Only what follows the list can replace it.
        after = window.count("\n", 0, literal.end) + 1
        outside = [""] * after + lines[after:]
    shapes = filter(None, (find_outline(outside, target), find_table(outside, target)))
    found = max(shapes, key=lambda shape: (shape.has_several, shape.last_line), default=None)

    if literal and not (found and (found.has_several or literal.is_flat)):
        if is_cut and literal.is_flat:
            return Answer(problem=Status.OVER_LIMIT)
        return Answer(literal.sets, None if literal.is_closed else Status.TRUNCATED)
    if found is None:
        return None
    # The list may have begun before the window, and then every rank would be too good.
    if is_cut and found.first_line < _MARGIN and not found.shows_its_start:
        return Answer(problem=Status.OVER_LIMIT)
    return Answer(found.sets)
