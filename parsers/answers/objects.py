"""Finds the last bare list or JSON object that holds precursor sets."""

import re
from typing import NamedTuple

from .answer import Span
from .firings import is_firings
from .literal import (
    Group,
    Node,
    as_groups,
    as_string,
    placed_items,
    read_group,
    source_of,
    unwrapped,
)
from .phrases import has_arrow, is_set, is_substance, read_phrase

_START = re.compile(
    r"""[\[({](?=\s*+(?:(?:\#|//)[^\n]{0,200}+\s*+|/\*[^*]{0,200}+\*/\s*+){0,3}[\[({"'])"""
)
_PRECURSOR_KEY = re.compile(r"(?i)precursor|reactant|reagent|starting|source|set|answer|predict")
_FORMULA_KEY = re.compile(r"(?i)formula")
_NAME_KEY = re.compile(r"(?i)(?:\w+[_ ])?name|compound|material|chemical|precursor|reagent")
_DISCARDED_KEY = re.compile(r"(?i)reject|avoid|discard|draft")
_OPERATOR_AFTER = re.compile(r" ?(?:\* ?\d|\+ ?\[|\[:)")
_COMMA = re.compile(r"[\s,]*+")
# A quote or a list within a list's brackets, or formula text right after a bracket.
_LIST_SYNTAX = re.compile(r"""["']|[\])],\s*+[\[(]""")
_RUNS_ON = re.compile(r"[\])}][A-Z\d_₀-₉]")
_JOINED = re.compile(r" \+ |, ")

_Placed = tuple[list[str], Span]


class Literal(NamedTuple):
    """Sets found in brackets, and where the brackets lie."""

    sets: list[list[str]]
    spans: list[Span]
    start: int
    end: int
    is_closed: bool
    # A flat list is one set, and may be just one line of a longer answer.
    is_flat: bool


def find_literal(text: str, target: str | None) -> Literal | None:
    """The last list of sets, or failing that the last flat list."""
    best: Literal | None = None
    position = 0
    while opening := _START.search(text, position):
        group, position = read_group(text, opening.start(), forgiving=True)
        if group is None or _is_formula(text, group.start, position):
            continue
        if _OPERATOR_AFTER.match(text, position) or text.endswith("] + ", 0, group.start):
            best = Literal([], [], group.start, position, True, False)
            continue
        group = unwrapped(group)
        reader = _Reader(text, target)
        placed = reader.sets(group)
        is_flat = placed is None
        if placed is None:
            placed = reader.each([group])
        sets, spans = [entries for entries, _ in placed], [span for _, span in placed]
        holds_substance = any(is_substance(entry) for entries in sets for entry in entries)
        # Only a list of lists is an answer whatever it holds. Brackets in prose are not.
        is_answer = holds_substance or (not is_flat and text.startswith('[["', group.start))
        may_replace = best is None or best.is_flat or not is_flat
        if is_answer and is_flat and best and _COMMA.fullmatch(text, best.end, group.start):
            best.sets.extend(sets)
            best.spans.extend(spans)
            best = Literal(best.sets, best.spans, best.start, position, True, best.is_flat)
        elif is_answer and may_replace and not is_firings(text[group.start : position]):
            best = Literal(sets, spans, group.start, position, group.end is not None, is_flat)
    return best


def _is_formula(text: str, start: int, end: int) -> bool:
    """Whether the brackets belong to a formula, as in ((K0.5Na0.5)0.9Li0.1)NbO3."""
    if _LIST_SYNTAX.search(text, start, end):
        return False
    is_glued = _RUNS_ON.match(text, end - 1) or text[max(0, start - 1) : start].isalnum()
    return bool(is_glued or (text[start] == "(" and text.find(",", start, end) < 0))


class _Reader(NamedTuple):
    text: str
    target: str | None

    def each(self, groups: list[Group]) -> list[_Placed]:
        """Each finished group read as one set."""
        return [(self.entries(group), (group.start, group.end)) for group in groups if group.end]

    def sets(self, group: Group) -> list[_Placed] | None:
        """The group read as several sets; None if it is a single one."""
        if fields := _fields(group):
            lists = [v for v in _preferred(fields) if isinstance(v, Group)]
            if answers := list(filter(None, map(self.sets, lists))):
                return answers[-1]
            if len(lists) > 1:
                return self.each(lists)
            return None
        strings = [as_string(item) or "" for item in group.items]
        if any(_JOINED.search(string) or has_arrow(string) for string in strings):
            spans = (span for _, span in placed_items(group, self.text))
            return [(read_phrase(string, self.target), next(spans)) for string in strings]
        inner = [nested for item in group.items for nested in as_groups(item)]
        if not inner or all(_formula_field(nested) for nested in inner):
            return None
        sets: list[_Placed] = []
        for item, span in placed_items(group, self.text):
            if groups := as_groups(item):
                sets += self.each(groups)
            else:
                sets.append(([source_of(item, self.text)], span))
        return sets

    def entries(self, group: Group) -> list[str]:
        """The group read as one set."""
        if fields := _fields(group):
            values = _preferred(fields)
            if lists := [value for value in values if isinstance(value, Group)]:
                return self.entries(lists[0])
            phrases = [read_phrase(str(value), self.target) for value in values]
            return next(filter(is_set, phrases), [entry for each in phrases for entry in each])
        return [self._entry(item) for item in group.items]

    def _entry(self, item: list[Node]) -> str:
        if (groups := as_groups(item)) and (formula := _formula_field(groups[0])):
            return formula
        string = as_string(item)
        return source_of(item, self.text) if string is None else string


def _fields(group: Group) -> list[tuple[str, Node]]:
    if group.opener != "{":
        return []
    return [(str(item[0]), item[2]) for item in group.items if len(item) > 2 and item[1] == ":"]


def _preferred(fields: list[tuple[str, Node]]) -> list[Node]:
    """The values whose keys speak of precursors, or all of them if none does."""
    fields = [(key, value) for key, value in fields if not _DISCARDED_KEY.search(key)]
    named = [value for key, value in fields if _PRECURSOR_KEY.search(key) and _has_words(value)]
    return named or [value for _, value in fields]


def _has_words(value: Node) -> bool:
    return isinstance(value, Group) or not value.strip().isdigit()


def _formula_field(group: Group) -> str | None:
    """The substance of a record that describes one, by its formula or else by its name."""
    fields = _fields(group)
    strings = [(key, value) for key, value in fields if isinstance(value, str)]
    if formula := next((value for key, value in strings if _FORMULA_KEY.match(key)), None):
        return formula
    names = [value for key, value in strings if _NAME_KEY.fullmatch(key) and is_substance(value)]
    # A record that also lists precursors describes a set, and may bear the target's name.
    holds_a_set = any(
        isinstance(value, Group) or _JOINED.search(value)
        for key, value in fields
        if _PRECURSOR_KEY.search(key)
    )
    return names[0] if len(names) == 1 and not holds_a_set else None
