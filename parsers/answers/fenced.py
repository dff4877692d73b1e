"""The parsers that read a closed code fence: `fenced` a list of lists, `conditions` of objects."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...chemistry.conditions import Conditions
from .. import limits
from ..base import Parser
from .answer import OVER_LIMIT, Answer, Span, Spans, Status, break_of, trailing_text
from .literal import (
    BracketGroup,
    Node,
    TooDeepError,
    as_groups,
    as_string,
    placed_items,
    read_group,
    source_of,
    unwrapped,
)
from .phrases import is_firings
from .reasoning import split_reasoning

_FENCE = "```"
# Six in a row close one block and open the next.
_TICKS = re.compile(r"`{3,5}+")
_LANGUAGE = re.compile(r" ?(?i:python3?|py|json[5c]?|text|plaintext)\b")
_OTHER_LANGUAGE = re.compile(r"[\w+-]*+(?=[ \t]*+\r?\n)")
_MENTION = re.compile(r"[ ,.]++[a-z]++[ ,.:](?!\s*+(?:=|list\[))")

_STRING = r'"[^"\\`\x00-\x1f]*+"'
_GAP = r"[ \t\r\n]*+"
_SET = rf"\[{_GAP}{_STRING}(?>,{_GAP}{_STRING})*+{_GAP}\]"
_JSON_SETS = re.compile(rf"\[{_GAP}{_SET}(?>,{_GAP}{_SET})*+{_GAP}\]")
_ONLY_SETS = re.compile(rf"{_GAP}```python{_GAP}({_JSON_SETS.pattern}){_GAP}```{_GAP}")
_JSON = json.JSONDecoder()
# Skips comments and strings, to the next bracket.
_NEXT_BRACKET = re.compile(
    r"""(?>[^\[({"'\#/]++|(?:\#|//)[^\n]*+|"{3}.*?(?:"{3}|$)|"[^"\n]*+"?|'[^'\n]*+'?|/)*+[\[({]""",
    re.DOTALL,
)
_NESTED_STRING = re.compile(r"""[\[({]\s*+[ru]?["']""")
_STATEMENT_START = re.compile(r"(?:^|[\n=;:]|\breturn|>>>)[^\S\n]*+$")
_STATEMENT_END = re.compile(r"[^\S\r\n]*+(?:$|[\r\n;#]|//|<[|/｜]|,?\s*+$)")
# The end of one set and the start of the next, in punctuation that code doesn't have.
_HIDDEN_BREAK = re.compile(r"[\])]\s*+[，、；]\s*+[\[(]|[”’]\s*+[\])]\s*+,\s*+[\[(]")

_LIST_OF_OBJECTS = re.compile(r"\[(?>\s++|(?:\#|//)[^\n]*+)*+\{")
# One number alone: a range or a list would be several guesses.
_CELSIUS = re.compile(r"(\d{1,4}(?:\.\d{1,6})?)\s*+(?:[°º]\s*+C|℃|C)?")


class Block(NamedTuple):
    """Where a code block's content lies, and where the text after its closing fence starts."""

    start: int
    end: int
    after: int | None  # None if the fence never closes


class Fenced(Parser):
    """Reads the last list of lists in a closed code fence, as the published prompt asks."""

    name = "fenced"
    formats = frozenset({"sets"})
    gives_conditions = False

    def __call__(self, text: str, target: str | None) -> Answer:
        answer, _ = read_fenced(text)
        return Answer(problem=answer.problem) if answer.problem else answer

    def lenient_counterpart(self) -> str | None:
        # A subclass that reads in its own way may read what `lenient` can't.
        return "lenient" if type(self).__call__ is Fenced.__call__ else None


class WithConditions(Parser):
    """Reads the last fenced list of objects of `precursors`, `temperature_c` and `atmosphere`."""

    name = "conditions"
    formats = frozenset({"sets", "conditions"})
    gives_conditions = True

    def __call__(self, text: str, target: str | None) -> Answer:
        plain, start = read_fenced(text)
        plain = Answer(problem=plain.problem) if plain.problem else plain
        blocks = code_blocks(text)
        if not blocks or plain.problem is Status.OVER_LIMIT:
            return plain
        budget = limits.MAX_BLOCK_LENGTH
        for block in reversed(blocks):
            budget -= block.end - block.start
            if budget < 0:
                return OVER_LIMIT
            try:
                answer = _last_list(text, block)
            except TooDeepError:
                return OVER_LIMIT
            if answer is not None:
                if block.after is None:
                    return Answer(problem=Status.TRUNCATED)
                return replace(answer, trailing=trailing_text(text, block.after))
            # A later list of bare sets replaces an earlier one of objects.
            if block.start <= start:
                break
        return plain


def read_fenced(text: str) -> tuple[Answer, int]:
    """The last fenced list, and where its block starts (0 if there is none, or only conditions).

    If the list or its fence never closes, the answer has the finished sets and a problem.
    """
    # A reply that is just what the prompt asks for needs no search for its blocks.
    only = len(text) <= limits.MAX_BLOCK_LENGTH and _ONLY_SETS.fullmatch(text)
    if only and (text.isascii() or not _HIDDEN_BREAK.search(text)):
        start = only.start(1)
        sets = _JSON.raw_decode(text, start)[0]
        return Answer(sets, None, True, "", (), Spans(text, sets, start)), start
    blocks = code_blocks(text)
    if blocks is None:
        return OVER_LIMIT, 0
    budget = limits.MAX_BLOCK_LENGTH
    unanswered = None
    for block in reversed(blocks):
        budget -= block.end - block.start
        if budget < 0:
            return OVER_LIMIT, block.start
        code = text[block.start : block.end].lstrip()
        try:
            found = _read_code(code.rstrip(), block.end - len(code))
        except TooDeepError:
            return OVER_LIMIT, block.start
        answer = _answer(text, block, found)
        if found and found.is_firings:
            unanswered = unanswered or answer
        elif answer is not None:
            return answer, block.start
    return unanswered or Answer(problem=Status.NO_ANSWER), 0


def code_blocks(text: str) -> list[Block] | None:
    """The code blocks in order, or None if there are too many fences."""
    blocks: list[Block] = []
    start = None
    after = 0
    for _ in range(limits.MAX_FENCES + 1):
        at = text.find(_FENCE, after)
        if at < 0:
            return blocks if start is None else [*blocks, Block(start, len(text), None)]
        after = _end_of(_TICKS, text, at)
        language = _LANGUAGE.match(text, after)
        if start is None and _MENTION.match(text, language.end() if language else after):
            continue
        # A fence that names a language always opens, which undoes the harm of any stray one.
        if language:
            start = language.end()
        elif start is not None:
            blocks.append(Block(start, at, after))
            start = None
        else:
            start = _end_of(_OTHER_LANGUAGE, text, after)
    return None


def stated_conditions(answer: Answer, completion: str) -> Sequence[Conditions]:
    """The conditions of an answer's sets, even if its own parser reads none."""
    if answer.conditions or not ("temperature_c" in completion or "atmosphere" in completion):
        return answer.conditions
    read = WithConditions()(split_reasoning(completion)[1] or "", None)
    return read.conditions if [*map(list, read.sets)] == [*map(list, answer.sets)] else ()


class _List(NamedTuple):
    """The finished sets of a list in code, and where they and the list end in the whole text."""

    sets: list[list[str]]
    spans: list[Span] | int  # as `Spans` takes them
    end: int | None  # None if the list never closes
    is_firings: bool = False


def _answer(text: str, block: Block, found: _List | None) -> Answer | None:
    """The block's answer, or None if it makes no attempt at one."""
    sets, places, end, _ = found or _List([], [], None)
    spans = Spans(text, sets, places)
    if block.after is None:
        # A stray fence after the answer opens no new one.
        if not (found or _LANGUAGE.search(text, max(0, block.start - 10), block.start)):
            return None
        trailing = trailing_text(text, end or break_of(text, spans[0][0])) if sets else ""
        return Answer(sets, Status.TRUNCATED, False, trailing, (), spans)
    if found is None:
        return None
    problem = None if sets and end else Status.NO_ANSWER
    return Answer(sets, problem, not problem, trailing_text(text, block.after), (), spans)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _read_code(code: str, offset: int) -> _List | None:
    """The last list in code that stands at `offset`; None without a list."""
    # Most answers are JSON but for their quotes, and the JSON reader is many times faster.
    plain = code if '"' in code else code.replace("'", '"')
    if _JSON_SETS.fullmatch(plain) and (code.isascii() or not _HIDDEN_BREAK.search(code)):
        sets = _JSON.raw_decode(plain)[0]
        return _List(sets, offset, offset + len(plain), is_firings(plain))
    found: _List | None = None
    position = 0
    while bracket := _NEXT_BRACKET.match(code, position):
        start = bracket.end() - 1
        before = _STATEMENT_START.search(code, max(position, start - 80), start)
        group, position = read_group(code, start)
        if not before or code[start] == "{":
            continue
        # A list of temperatures, or an equation that starts with a bracket, is no answer.
        is_bare_list = code[start] == "[" and "=" not in before[0]
        has_strings = _NESTED_STRING.search(code, start + 1, position)
        ends_statement = _STATEMENT_END.match(code, position)
        if not (has_strings or (is_bare_list and ends_statement)):
            continue
        is_aside = is_firings(code[start:position])
        if is_aside and found:
            continue
        if group and ends_statement and any(map(as_groups, group.items)):
            found = _list_of(group, code, offset)._replace(is_firings=is_aside)
        else:
            # Broken syntax, an expression or a flat list replaces any earlier list, with nothing.
            found = _List([], [], None, is_aside)
    return found


def _list_of(group: BracketGroup, code: str, offset: int) -> _List:
    sets: list[list[str]] = []
    spans: list[Span] = []
    for item, span in placed_items(unwrapped(group), code):
        if groups := as_groups(item):
            sets += ([_entry(entry, code) for entry in g.items] for g in groups if g.end)
            spans += ((g.start, g.end) for g in groups if g.end)
        else:
            sets.append([f"<not a list: {source_of(item, code)}>"])
            spans.append(span)
    if not code.isascii():
        # Sets that ran together would raise the rank of every later one.
        merged = (n for n, span in enumerate(spans, 1) if _HIDDEN_BREAK.search(code, *span))
        count = next(merged, None)
        sets, spans = sets[:count], spans[:count]
    spans = [(offset + start, offset + end) for start, end in spans]
    return _List(sets, spans, group.end and offset + group.end)


def _entry(item: list[Node], code: str) -> str:
    value = as_string(item)
    return f"<not a string: {source_of(item, code)}>" if value is None else value


def _last_list(text: str, block: Block) -> Answer | None:
    code, offset = text[block.start : block.end], block.start
    answer, position = None, 0
    while opening := _LIST_OF_OBJECTS.search(code, position):
        group, position = read_group(code, opening.start())
        if is_firings(code[opening.start() : position]):
            continue
        if group is None or group.end is None:
            answer = Answer(problem=Status.NO_ANSWER)
            continue
        objects = [each for item in group.items for each in _objects(item)]
        sets = [_precursors(each.get("precursors", []), code) for each in objects]
        spans = [(offset + start, offset + end) for start, end in _spans(group, code)]
        conditions = [_conditions(each) for each in objects]
        answer = Answer(sets, fenced=True, conditions=conditions, spans=Spans(text, sets, spans))
    return answer


def _spans(group: BracketGroup, code: str) -> Iterator[Span]:
    for item, span in placed_items(group, code):
        objects = [(each.start, each.end) for each in as_groups(item) if each.end]
        yield from objects or [span]


def _objects(item: list[Node]) -> list[dict[str, list[Node]]]:
    """Whatever is no object still takes a place in the list."""
    return [
        {
            key.strip().casefold(): value
            for key, colon, *value in (member for member in group.items if len(member) > 2)
            if isinstance(key, str) and colon == ":"
        }
        for group in as_groups(item)
    ] or [{}]


def _precursors(value: list[Node], code: str) -> list[str]:
    groups = as_groups(value)
    if len(groups) != 1:
        return [f"<not a list: {source_of(value, code)}>"]
    return [as_string(e) or f"<not a string: {source_of(e, code)}>" for e in groups[0].items]


def _conditions(members: dict[str, list[Node]]) -> Conditions:
    value = members.get("temperature_c", [])
    is_lone = len(value) == 1 and not isinstance(value[0], BracketGroup)
    number = _CELSIUS.fullmatch(str(value[0]).strip()) if is_lone else None
    return Conditions(
        float(number[1]) if number else None, as_string(members.get("atmosphere", []))
    )
