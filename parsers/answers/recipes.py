"""The `conditions` parser: a fenced list of objects, each a set with how to fire it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...chemistry.conditions import Conditions
from .. import limits
from ..base import Parser
from .answer import Answer, Span, Status, trailing_text
from .fenced import Block, code_blocks, read_fenced
from .firings import is_firings
from .literal import (
    Group,
    Node,
    TooDeepError,
    as_groups,
    as_string,
    placed_items,
    read_group,
    source_of,
)
from .reasoning import split_reasoning
from .spans import Spans

_LIST_OF_OBJECTS = re.compile(r"\[(?>\s++|(?:\#|//)[^\n]*+)*+\{")
# One number alone: a range or a list would be several guesses.
_CELSIUS = re.compile(r"(\d{1,4}(?:\.\d{1,6})?)\s*+(?:[°º]\s*+C|℃|C)?")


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
                return Answer(problem=Status.OVER_LIMIT)
            try:
                answer = _last_list(text, block)
            except TooDeepError:
                return Answer(problem=Status.OVER_LIMIT)
            if answer is not None:
                if block.after is None:
                    return Answer(problem=Status.TRUNCATED)
                return replace(answer, trailing=trailing_text(text, block.after))
            # A later list of bare sets replaces an earlier one of objects.
            if block.start <= start:
                break
        return plain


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


def _spans(group: Group, code: str) -> Iterator[Span]:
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
    is_lone = len(value) == 1 and not isinstance(value[0], Group)
    number = _CELSIUS.fullmatch(str(value[0]).strip()) if is_lone else None
    return Conditions(
        float(number[1]) if number else None, as_string(members.get("atmosphere", []))
    )


def stated_conditions(answer: Answer, completion: str) -> Sequence[Conditions]:
    """The conditions of an answer's sets, even if its own parser reads none."""
    if answer.conditions or not ("temperature_c" in completion or "atmosphere" in completion):
        return answer.conditions
    read = WithConditions()(split_reasoning(completion)[1] or "", None)
    return read.conditions if [*map(list, read.sets)] == [*map(list, answer.sets)] else ()
