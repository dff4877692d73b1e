"""Reads an answer that gives each set a code block of its own."""

import re
from typing import NamedTuple

from .. import limits
from .answer import Answer, Span, Status, trailing_text
from .fenced import Block, code_blocks
from .firings import is_firings
from .objects import find_literal
from .outlines import REVISION, item_number
from .punctuation import straightened
from .spans import Spans

_LIST = re.compile(r"\s*+(?:\w++\s*+=\s*+)?(\[.*\])\s*+", re.DOTALL)
_MOST_BLOCKS = 200
# How far before a block its number is looked for.
_LEAD_IN_LENGTH, _LEAD_IN_LINES = 1_500, 12


class _Step(NamedTuple):
    entries: list[str]
    span: Span
    # A list of lists is a whole answer, unless its number says otherwise.
    is_whole: bool
    number: int | None
    is_revision: bool


def read_series(text: str, target: str | None) -> tuple[Answer, int] | None:
    """The last run of two or more such blocks, and where its last block ends."""
    blocks = code_blocks(text) or []
    steps: list[_Step] = []
    last = None
    budget = limits.MAX_TAGGED_LENGTH
    for index in reversed(range(len(blocks)) if len(blocks) > 1 else ()):
        block = blocks[index]
        budget -= block.end - block.start
        if budget < 0 or len(blocks) - index > _MOST_BLOCKS:
            return (Answer(problem=Status.OVER_LIMIT), len(text)) if len(steps) > 1 else None
        sets, spans, is_flat = _sets_in(text, block, target)
        if not sets:
            continue
        lead_in = _lead_in(text, blocks[index - 1].end if index else 0, block.start)
        step = _Step(sets[0], spans[0], not is_flat, *lead_in)
        if len(sets) > 1 or (steps and not _follows(step, steps[-1])):
            break
        steps.append(step)
        last = last or block
    if last is None or len(steps) < 2:
        return None
    steps.reverse()
    is_cut = blocks[-1].after is None and bool(text[blocks[-1].start :].strip())
    end = len(text) if is_cut else last.after or len(text)
    sets, spans = [step.entries for step in steps], [step.span for step in steps]
    problem = Status.TRUNCATED if is_cut else None
    if last.after is None:
        end = spans[-1][1]
    return Answer(sets, problem, False, trailing_text(text, end), (), Spans(text, sets, spans)), end


def _sets_in(
    text: str, block: Block, target: str | None
) -> tuple[list[list[str]], list[Span], bool]:
    code, at = straightened(text[block.start : block.end]), block.start
    if literal := find_literal(code, target):
        return literal.sets, [(at + a, at + b) for a, b in literal.spans], literal.is_flat
    # A set that can't be read keeps its place.
    if (other := _LIST.fullmatch(code)) and not is_firings(other[1]):
        entries = [entry.strip(" \t\n\"'") for entry in other[1][1:-1].split(",")]
        return [[*filter(None, entries)]], [(at + other.start(1), at + other.end(1))], True
    return [], [], True


def _lead_in(text: str, start: int, end: int) -> tuple[int | None, bool]:
    """The number of the item that a block stands in, and whether it is announced as a revision."""
    before = text[max(start, end - _LEAD_IN_LENGTH) : end].rpartition("```")[0]
    lines = straightened(before).strip().splitlines()[-_LEAD_IN_LINES:]
    numbers = (number for line in reversed(lines) if (number := item_number(line)) is not None)
    return next(numbers, None), bool(lines and REVISION.search(lines[-1]))


def _follows(earlier: _Step, later: _Step) -> bool:
    counts_up = later.number is not None and (earlier.number or later.number) < later.number
    if earlier.is_whole or later.is_whole:
        return counts_up and not later.is_revision
    starts_anew = later.number is not None and later.number <= 1 and earlier.number != 1
    return counts_up or not (later.is_revision or starts_anew)
