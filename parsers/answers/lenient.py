"""The `lenient` parser: the fenced list, and the other shapes that models write.

It tries `<answer>` tags, a series of code blocks with one set each, the fenced list with its slips
mended, and then the last shape without a fence. In a series, a new count or a line that announces
a revision starts a new list. Any Unicode space is a space, and curly quotes and CJK punctuation
count as their ASCII forms.
"""

import re
from dataclasses import replace
from itertools import accumulate, chain
from typing import NamedTuple

from .. import limits
from ..base import Parser
from .answer import END_OF_TURN, OVER_LIMIT, Answer, Span, Spans, Status, break_of, trailing_text
from .fenced import Block, code_blocks, read_fenced
from .literal import TooDeepError
from .phrases import is_firings
from .rewriting import Edit, Rewritten, has_curly_quote, mending, straightened
from .shapes import (
    REVISION,
    Listing,
    find_bare_list,
    find_outline,
    find_table,
    item_marker,
    item_number,
)
from .tags import TAG, read_tag
from .tool_calls import bare_calls

_ANSWER_OPENS = "<answer>"
_ANSWER_CLOSES = "</answer>"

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

_LIST = re.compile(r"\s*+(?:\w++\s*+=\s*+)?(\[.*\])\s*+", re.DOTALL)
_MOST_BLOCKS = 200
# How far before a block its number is looked for.
_LEAD_IN_LENGTH, _LEAD_IN_LINES = 1_500, 12

_BOX = re.compile(
    r"\\(?:boxed|fbox) ?\{((?>[^{}]++|\{(?>[^{}]++|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+\})*+)\}"
)
_LAYOUT = re.compile(
    r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr]+\})?|&(?!\w+;)|\\(?:left|right)(?![a-z])"
)
_WORDS = re.compile(r"\\text\{([^{}]*(?:, |\band )[^{}]*)\}")
_SEVERAL = re.compile(r"[+,]|\band\b")
_SAME_SET = re.compile(r"[\s$]*+(?:[+,]|,? ?and|with)[\s$]*+")
_ANSWER_HEADING = "\nAnswer:\n"


class Lenient(Parser):
    """Also reads bare lists, JSON objects, answer tags, outlines, tables and reactions."""

    name = "lenient"
    formats = frozenset({"sets", "conditions"})
    gives_conditions = False

    def __call__(self, text: str, target: str | None) -> Answer:
        try:
            return (_ANSWER_OPENS in text and _read_tagged(text, target)) or _read(text, target)
        except TooDeepError:
            return OVER_LIMIT


def _read_tagged(text: str, target: str | None) -> Answer | None:
    rest = text.rpartition(_ANSWER_OPENS)[2]
    tagged, closed, after = rest.partition(_ANSWER_CLOSES)
    # The whole text may be read after this, so this must be short.
    if len(tagged) > limits.MAX_TAGGED_LENGTH:
        return None
    after = after.strip()
    if text.count("```", 0, len(text) - len(after)) % 2 or after == "```":
        after = after.removeprefix("```")
    if "```" in after.removeprefix("```"):
        return None
    try:
        answer = _read(tagged, target)
    except TooDeepError:
        return None
    if not answer.sets:
        return None
    at = len(text) - len(rest)
    return replace(
        answer,
        trailing=trailing_text(after, 0) if closed else answer.trailing,
        spans=Spans(text, answer.sets, [(at + start, at + end) for start, end in answer.spans]),
    )


def _read(text: str, target: str | None) -> Answer:
    fenced, start = read_fenced(text)
    if fenced.problem is Status.OVER_LIMIT:
        return fenced
    if len(fenced.sets) < 2 and (series := _read_series(text, target)):
        answer, end = series
        # A remark on one set replaces no list, but a summary of several does.
        later = _read_loose(text, end, target)
        return later if later and len(later.sets) > 1 else answer
    written = "".join(chain.from_iterable(fenced.sets))
    is_spoiled = fenced.problem or "<not a" in written or has_curly_quote(written)
    if start and is_spoiled and (mended := _mend(text, start)):
        return mended
    # Entries without quotes, or objects for sets, are read again below.
    if start and any(not entry.startswith("<not a") for each in fenced.sets for entry in each):
        return replace(fenced, problem=None) if fenced.problem is Status.NO_ANSWER else fenced
    return _read_loose(text, start, target) or fenced


def _mend(text: str, start: int) -> Answer | None:
    """The answer of the code block from there, if slips or punctuation were all that spoiled it."""
    code, fence, _ = text[start : start + limits.MAX_TAGGED_LENGTH].partition("```")
    end = start + len(code)
    if not fence and end < len(text):
        return None
    block = Rewritten(straightened(code), start)
    block.apply(mending(block.text))
    if block.text == code:
        return None
    block.apply([(0, 0, "```python\n")])
    answer, _ = read_fenced(f"{block.text}\n{fence}")
    if all(entry.startswith("<not a") for entries in answer.sets for entry in entries):
        return None
    trailing = trailing_text(text[end:].lstrip("`"), 0) if fence else answer.trailing
    spans = Spans(text, answer.sets, block.written_spans(answer.spans))
    return Answer(answer.sets, None if fence else Status.TRUNCATED, False, trailing, (), spans)


def _read_loose(text: str, start: int, target: str | None) -> Answer | None:
    """The shape after `start` that ends last, within the window at the end of the text."""
    end = len(text.rstrip())
    begin = max(start, end - limits.MAX_LOOSE_LENGTH)
    window = _tidied(text[begin:end], begin)
    all_lines = window.text.removesuffix("\n").split("\n")
    lines = all_lines[-limits.MAX_LOOSE_LINES :]
    if skipped := sum(len(line) + 1 for line in all_lines[: -len(lines)]):
        window.apply([(0, skipped, "")])
    is_cut = begin > start or skipped > 0

    bare = find_bare_list(window.text, target)
    # Only what follows a list of lists can replace it.
    after = window.text.count("\n", 0, bare.end) + 1 if bare and not bare.is_flat else 0
    outside = [""] * after + lines[after:]
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    shapes = (find_outline(outside, starts, target), find_table(outside, starts, target))
    found = max(filter(None, shapes), key=_strength, default=None)

    problem = None
    if bare and not (found and (found.has_several or bare.is_flat)):
        if is_cut and bare.is_flat:
            return OVER_LIMIT
        sets, spans, end = bare.sets, bare.spans, window.written_end(bare.end)
        if not bare.is_closed:
            problem, end = Status.TRUNCATED, break_of(text, window.written_end(bare.start + 1))
    elif found is None:
        return None
    elif is_cut and found.first_line < _MARGIN and not found.shows_its_start:
        # The list may have begun before the window, and then every rank would be too good.
        return OVER_LIMIT
    else:
        sets, spans, end = found.sets, found.spans, window.written_end(found.end)
    written = Spans(text, sets, window.written_spans(spans))
    return Answer(sets, problem, trailing=_trailing(text, end), spans=written)


def _strength(shape: Listing) -> tuple[bool, int]:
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
    for edits in (bare_calls, _unboxing, mending):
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


class _SeriesBlock(NamedTuple):
    entries: list[str]
    span: Span
    # A list of lists is a whole answer, unless its number says otherwise.
    is_whole: bool
    number: int | None
    is_revision: bool


def _read_series(text: str, target: str | None) -> tuple[Answer, int] | None:
    """The last run of two or more code blocks with one set each, and where its last one ends."""
    blocks = code_blocks(text) or []
    steps: list[_SeriesBlock] = []
    last = None
    budget = limits.MAX_TAGGED_LENGTH
    for index in reversed(range(len(blocks)) if len(blocks) > 1 else ()):
        block = blocks[index]
        budget -= block.end - block.start
        if budget < 0 or len(blocks) - index > _MOST_BLOCKS:
            return (OVER_LIMIT, len(text)) if len(steps) > 1 else None
        sets, spans, is_flat = _sets_in(text, block, target)
        if not sets:
            continue
        lead_in = _lead_in(text, blocks[index - 1].end if index else 0, block.start)
        step = _SeriesBlock(sets[0], spans[0], not is_flat, *lead_in)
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
    if bare := find_bare_list(code, target):
        return bare.sets, [(at + a, at + b) for a, b in bare.spans], bare.is_flat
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


def _follows(earlier: _SeriesBlock, later: _SeriesBlock) -> bool:
    counts_up = later.number is not None and (earlier.number or later.number) < later.number
    if earlier.is_whole or later.is_whole:
        return counts_up and not later.is_revision
    starts_anew = later.number is not None and later.number <= 1 and earlier.number != 1
    return counts_up or not (later.is_revision or starts_anew)


def _unboxing(text: str) -> list[Edit]:
    r"""Edits that put each `\boxed{…}` on a line of its own, out of the sentence around it.

    Boxes in a row are ranked sets, and replace what came before. So does one after "better".
    """
    edits: list[Edit] = []
    position = 0
    was_single = False
    for box in _BOX.finditer(text):
        between = text[position : box.start()]
        earlier, newline, sentence = between.rpartition("\n")
        starts_line = bool(newline) or not position
        line_end = text.find("\n", box.end(), box.end() + 1_000)
        content = _box_content(box[1])
        is_single = not _SEVERAL.search(content)
        after = text[box.end() : line_end if line_end >= 0 else box.end() + 1_000]
        if _is_part_of_a_set(sentence, after, is_single):
            cut, lead, tail = box.start(), "", ""
        elif starts_line and (marker := item_marker(sentence)):
            cut, lead, tail = box.start() - len(sentence) + len(marker), "", "\n"
        elif is_single and was_single and _SAME_SET.fullmatch(between):
            edits[-1] = (position - 1, position, "")
            cut, lead, tail = position, " + ", "\n"
        else:
            begins = not position or REVISION.search(between)
            cut, lead, tail = position + len(earlier), _ANSWER_HEADING if begins else "\n", "\n"
        edits.append((cut, box.start(1), lead))
        if content != box[1]:
            edits.append((*box.span(1), content))
        edits.append((box.end(1), box.end(), tail))
        position, was_single = box.end(), is_single
    return edits


def _is_part_of_a_set(before: str, after: str, is_single: bool) -> bool:
    """Whether the box is a table's cell, or one formula of a set or a reaction."""
    return "|" in before or (is_single and ("+" in before or "+" in after))


def _box_content(box: str) -> str:
    text = _WORDS.sub(r" \1 ", _LAYOUT.sub("", box)).replace("\\\\", "\n").strip()
    parts = text.split(";")
    return "\n".join(map(str.strip, parts)) if all("+" in part for part in parts) else text
