"""Reads Python and JSON list syntax into a tree. Nothing is evaluated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..limits import MAX_NESTING
from .answer import Span


class TooDeepError(Exception):
    """The brackets nest deeper than the cap."""


class Quoted(str):
    """The value of a string literal, as opposed to any other source text."""

    __slots__ = ()


@dataclass(slots=True)
class BracketGroup:
    """A pair of brackets. Each comma-separated item is the run of nodes written there."""

    opener: str
    start: int
    end: int | None = None  # None if the text ends first
    items: list[list["Node"]] = field(default_factory=list)


Node = BracketGroup | str

_TOKEN = re.compile(
    r"""\s*+(?:(?P<quoted>[ru]?(?:"(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+'))"""
    r"""|(?P<open>[\[({])|(?P<close>[\])}])|(?P<comma>,)|(?:\#|//)[^\n]*+|/\*[^*]*+\*/"""
    r"""|(?P<other>["'][^\n\]]*+|:|[^\[\](){},:"'\#\n]++)|$)"""
)
# Other backslashes stay: in "\text{Li}" the model means LaTeX, not a tab.
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([\\"'/]))""")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def read_group(
    text: str, start: int, *, forgiving: bool = False
) -> tuple[BracketGroup | None, int]:
    """Read the brackets that open at `start`: the group, or None if they mismatch, and its end.

    If `forgiving`, a closing bracket of any kind will do.
    """
    stack = [root := BracketGroup(text[start], start)]
    item: list[Node] | None = None
    for token in _TOKEN.finditer(text, start + 1):
        kind = token.lastgroup
        if kind is None:
            continue
        if kind == "comma":
            item = None
        elif kind == "close":
            group = stack.pop()
            if token[kind] != _CLOSERS[group.opener] and not forgiving:
                return None, token.end()
            group.end = token.end()
            if not stack:
                return root, group.end
            item = stack[-1].items[-1]
        else:
            if item is None:
                stack[-1].items.append(item := [])
            if kind == "open":
                if len(stack) == MAX_NESTING:
                    raise TooDeepError
                stack.append(BracketGroup(token[kind], token.end() - 1))
                item.append(stack[-1])
                item = None
            else:
                item.append(_unquote(token[kind]) if kind == "quoted" else token[kind])
    return root, len(text)


def _unquote(literal: str) -> Quoted:
    if literal[0] == "r":
        return Quoted(literal[2:-1])
    value = literal.removeprefix("u")[1:-1]
    if "\\" in value:
        value = _ESCAPE.sub(lambda m: m[3] or chr(int(m[1] or m[2], 16)), value)
    return Quoted(value)


def unwrapped(group: BracketGroup) -> BracketGroup:
    """The list of lists inside needless brackets, as in `([[…]])`; otherwise the group itself."""
    inner = as_groups(group.items[0]) if group.opener != "[" and len(group.items) == 1 else []
    is_wrapper = len(inner) == 1 and any(map(as_groups, inner[0].items))
    return inner[0] if is_wrapper else group


def source_of(item: list[Node], text: str) -> str:
    """About how an item was written."""
    return "".join(
        text[node.start : node.end]
        if isinstance(node, BracketGroup)
        else (f'"{node}"' if isinstance(node, Quoted) else node)
        for node in item
    ).strip()


def placed_items(group: BracketGroup, text: str) -> Iterator[tuple[list[Node], Span]]:
    """Each of the group's items, and where it stands."""
    end = group.start + 1
    for item in group.items:
        first = None
        for node in item:
            if isinstance(node, BracketGroup):
                start, end = node.start, node.end or len(text)
            else:
                token = next(t for t in _TOKEN.finditer(text, end) if t["quoted"] or t["other"])
                start = token.end() - len(token[0].lstrip())
                end = token.start() + len(token[0].rstrip())
            first = first or start
        yield item, (first or end, end)


def as_string(item: list[Node]) -> str | None:
    """The item's value, if it is exactly one string literal."""
    return str(item[0]) if len(item) == 1 and isinstance(item[0], Quoted) else None


def as_groups(item: list[Node]) -> list[BracketGroup]:
    """The item's groups, if it holds nothing else. Several means a comma was forgotten."""
    groups = [node for node in item if isinstance(node, BracketGroup)]
    return groups if len(groups) == len(item) else []
