"""Finds precursor sets in the shapes that need no code fence.

Those are bare lists and JSON objects, numbered or bulleted lists, runs of reactions, and tables.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from .answer import Span
from .literal import (
    BracketGroup,
    Node,
    as_groups,
    as_string,
    placed_items,
    read_group,
    source_of,
    unwrapped,
)
from .phrases import has_arrow, is_firings, is_set, is_substance, read_phrase, split_reactions

# Bare lists and JSON objects.
_LIST_START = re.compile(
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

# Outlines.
_LABEL = (
    r"(?i:(?:precursor )?set|option|route|rank|candidate|combination|method|reaction|no\."
    r"|方案|路线)"
)
_NUMBERED = re.compile(
    rf"(?:#++ ?|[-*•] )?\**+(?:{_LABEL} ?#?([0-9]{{1,4}}|[A-J])\b(?: ?\([^()]*\))?\**+ ?[.:)–—-]?"
    r"|[(#]?([0-9]{1,4})[.):](?![\d]))\**+ *+"
)
_BULLET = re.compile(r"(?:[-*+•–]|\(?(?:[A-Ja-j]|[ivx]{1,4})[.)]|\[\d+\]) ++")
REVISION = re.compile(r"(?i)final|better|correct|revis|updat|answer|instead")
_NOTES = re.compile(r"(?i)\bnotes?\b|remark|comment|explanation|rationale|avoid|not recommended")
_ASIDE = re.compile(r"(?i)\**(?:not\b|avoid|(?:by-?)?products?\b|atmosphere|notes?\**: ?\**\s*\w)")
_MOST_REMARKS = 20  # lines

# Tables.
_RULE = re.compile(r"[|:\s-]+")
_PRECURSOR_HEADER = re.compile(r"(?i)precursor|source|reactant|reagent|starting|\bset\b")
_OTHER_HEADER = re.compile(r"(?i)target|product|note|comment|atmosphere|condition|rank")
_INGREDIENT_HEADER = re.compile(r"(?i)precursor ?\d+|flux|additives?|dopants?")
_ELEMENT_HEADER = re.compile(r"(?i)elements?")
_EMPTY_CELL = re.compile(r"(?i)[-–— ]*|n/a|none")


class BareList(NamedTuple):
    """Sets found in brackets, and where the brackets lie."""

    sets: list[list[str]]
    spans: list[Span]
    start: int
    end: int
    is_closed: bool
    # A flat list is one set, and may be just one line of a longer answer.
    is_flat: bool


class Listing(NamedTuple):
    """Sets found in loose text, and the lines they span."""

    sets: list[list[str]]
    spans: list[Span]
    # Where the list ends, with the remarks that belong to its last item.
    end: int
    first_line: int
    last_line: int
    # Whether a header row or the numbering proves that no set is missing at the top.
    shows_its_start: bool

    @property
    def has_several(self) -> bool:
        """Whether some set holds several substances. Notes on single ones are seldom the answer."""
        return any(map(is_set, self.sets))


def find_bare_list(text: str, target: str | None) -> BareList | None:
    """The last list of sets, or failing that the last flat list."""
    best: BareList | None = None
    position = 0
    while opening := _LIST_START.search(text, position):
        group, position = read_group(text, opening.start(), forgiving=True)
        if group is None or _is_formula(text, group.start, position):
            continue
        if _OPERATOR_AFTER.match(text, position) or text.endswith("] + ", 0, group.start):
            best = BareList([], [], group.start, position, True, False)
            continue
        group = unwrapped(group)
        reader = _SetFinder(text, target)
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
            best = BareList(best.sets, best.spans, best.start, position, True, best.is_flat)
        elif is_answer and may_replace and not is_firings(text[group.start : position]):
            best = BareList(sets, spans, group.start, position, group.end is not None, is_flat)
    return best


def find_outline(lines: list[str], starts: list[int], target: str | None) -> Listing | None:
    """The last list of sets. A list of single substances counts only if there is no other.

    `starts` says where each line starts.
    """
    outline = _Outline(target)
    for index, line in enumerate(lines):
        for start, end in split_reactions(line):
            outline.read(index, line[start:end], starts[index] + start)
    runs = [_listing(run, lines, starts) for run in outline.runs if run]
    with_sets = [run for run in runs if run.has_several]
    with_singles = [run for run in runs if any(e and all(map(is_substance, e)) for e in run.sets)]
    if with_sets or not with_singles:
        return with_sets[-1] if with_sets else None
    singles = with_singles[-1]
    # Bullets with one precursor each spell out a single set. Numbers rank them.
    entries = [entry for each in singles.sets for entry in each]
    whole = (singles.spans[0][0], singles.spans[-1][1])
    return singles if singles.shows_its_start else singles._replace(sets=[entries], spans=[whole])


def item_number(line: str) -> int | None:
    """The number of the item that the line begins, if it has one."""
    numbered = _NUMBERED.match(line.lstrip())
    return _number(numbered) if numbered else None


def item_marker(line: str) -> str:
    """The number or bullet that makes the line an item of a list, with its indent."""
    indent = len(line) - len(line.lstrip())
    marker = _NUMBERED.match(line, indent) or _BULLET.match(line, indent)
    return line[: marker.end()] if marker else ""


def find_table(lines: list[str], starts: list[int], target: str | None) -> Listing | None:
    """The last table with a column of substances. `starts` says where each line starts."""
    blocks = [
        list(block)
        for is_table, block in groupby(enumerate(lines), key=lambda pair: "|" in pair[1])
        if is_table
    ]
    for block in reversed(blocks):
        rows = [line for _, line in block]
        has_header = len(rows) > 1 and _RULE.fullmatch(rows[1]) is not None
        if sets := _read_table(rows, has_header, target):
            spans = [_trimmed(line, starts[index]) for index, line in block[-len(sets) :]]
            return Listing(sets, spans, spans[-1][1], block[0][0], block[-1][0], has_header)
    return None


def _is_formula(text: str, start: int, end: int) -> bool:
    """Whether the brackets belong to a formula, as in ((K0.5Na0.5)0.9Li0.1)NbO3."""
    if _LIST_SYNTAX.search(text, start, end):
        return False
    is_glued = _RUNS_ON.match(text, end - 1) or text[max(0, start - 1) : start].isalnum()
    return bool(is_glued or (text[start] == "(" and text.find(",", start, end) < 0))


class _SetFinder(NamedTuple):
    text: str
    target: str | None

    def each(self, groups: list[BracketGroup]) -> list[_Placed]:
        """Each finished group read as one set."""
        return [(self.entries(group), (group.start, group.end)) for group in groups if group.end]

    def sets(self, group: BracketGroup) -> list[_Placed] | None:
        """The group read as several sets; None if it is a single one."""
        if fields := _fields(group):
            lists = [v for v in _preferred(fields) if isinstance(v, BracketGroup)]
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

    def entries(self, group: BracketGroup) -> list[str]:
        """The group read as one set."""
        if fields := _fields(group):
            values = _preferred(fields)
            if lists := [value for value in values if isinstance(value, BracketGroup)]:
                return self.entries(lists[0])
            phrases = [read_phrase(str(value), self.target) for value in values]
            return next(filter(is_set, phrases), [entry for each in phrases for entry in each])
        return [self._entry(item) for item in group.items]

    def _entry(self, item: list[Node]) -> str:
        if (groups := as_groups(item)) and (formula := _formula_field(groups[0])):
            return formula
        string = as_string(item)
        return source_of(item, self.text) if string is None else string


def _fields(group: BracketGroup) -> list[tuple[str, Node]]:
    if group.opener != "{":
        return []
    return [(str(item[0]), item[2]) for item in group.items if len(item) > 2 and item[1] == ":"]


def _preferred(fields: list[tuple[str, Node]]) -> list[Node]:
    """The values whose keys speak of precursors, or all of them if none does."""
    fields = [(key, value) for key, value in fields if not _DISCARDED_KEY.search(key)]
    named = [value for key, value in fields if _PRECURSOR_KEY.search(key) and _has_words(value)]
    return named or [value for _, value in fields]


def _has_words(value: Node) -> bool:
    return isinstance(value, BracketGroup) or not value.strip().isdigit()


def _formula_field(group: BracketGroup) -> str | None:
    """The substance of a record that describes one, by its formula or else by its name."""
    fields = _fields(group)
    strings = [(key, value) for key, value in fields if isinstance(value, str)]
    if formula := next((value for key, value in strings if _FORMULA_KEY.match(key)), None):
        return formula
    names = [value for key, value in strings if _NAME_KEY.fullmatch(key) and is_substance(value)]
    # A record that also lists precursors describes a set, and may bear the target's name.
    holds_a_set = any(
        isinstance(value, BracketGroup) or _JOINED.search(value)
        for key, value in fields
        if _PRECURSOR_KEY.search(key)
    )
    return names[0] if len(names) == 1 and not holds_a_set else None


@dataclass(slots=True)
class _OutlineItem:
    line: int
    number: int | None
    is_marked: bool
    indent: int
    head: list[str]
    span: Span
    # The lines under the head.
    details: list["_OutlineItem"] = field(default_factory=list)

    def read(self) -> tuple[list[str], Span]:
        """The head's set, or else the one under it: on one line, or a precursor to a line."""
        if several := next((each for each in (self, *self.details) if is_set(each.head)), None):
            return several.head, (self.span[0], several.span[1])
        singles = [d for d in self.details if len(d.head) == 1 and is_substance(d.head[0])]
        is_title = len(singles) > 1 or not any(map(is_substance, self.head))
        if singles and is_title and len(self.head) < 2:
            return [each.head[0] for each in singles], (self.span[0], singles[-1].span[1])
        return self.head, self.span


def _trimmed(line: str, start: int) -> Span:
    """The span of a line that starts there, less the space around it."""
    return start + len(line) - len(line.lstrip()), start + len(line.rstrip())


def _listing(run: list[_OutlineItem], lines: list[str], starts: list[int]) -> Listing:
    sets, spans = map(list, zip(*(item.read() for item in run), strict=True))
    last, end = run[-1], spans[-1][1]
    after = bisect_right(starts, end)
    # Indented lines and bullets right under an item are part of it.
    for index in range(after, min(len(lines), after + _MOST_REMARKS) if last.is_marked else 0):
        if text := lines[index].lstrip():
            is_indented = len(lines[index]) - len(text) > last.indent + 1
            if not (is_indented or (_BULLET.match(text) and lines[index - 1].strip())):
                break
            end = starts[index] + len(lines[index])
    return Listing(sets, spans, end, run[0].line, last.line, _counts_from_one(run))


class _Outline:
    """Sorts lines into runs of items. Each run is one list."""

    def __init__(self, target: str | None) -> None:
        self.runs: list[list[_OutlineItem]] = [[]]
        self._target = target
        self._holds_substance = False
        self._in_notes = False

    def read(self, index: int, line: str, start: int) -> None:
        text = line.lstrip()
        if not text or text[0] == "|":
            return
        numbered = _NUMBERED.match(text)
        marker = numbered or _BULLET.match(text)
        phrase = text[marker.end() :] if marker else text
        if not numbered and _ASIDE.match(phrase) and not text.rstrip("* ").endswith(":"):
            return
        entries = read_phrase(phrase, self._target)
        is_joined = (" + " in text or has_arrow(text)) and any(map(is_substance, entries))
        indent = len(line) - len(text)
        if marker or is_joined or (is_set(entries) and not is_firings(text)):
            number = _number(numbered) if numbered else None
            self._add(
                _OutlineItem(index, number, bool(marker), indent, entries, _trimmed(line, start))
            )
        elif not indent and (text[0] == "#" or text.rstrip("* ").endswith(":")):
            self._heading(text)

    def _heading(self, text: str) -> None:
        """Most headings only group one list's sets. Some end it."""
        is_revision = REVISION.search(text)
        self._in_notes = bool(self._holds_substance and not is_revision and _NOTES.search(text))
        if is_revision or (len(self.runs[-1]) > 1 and not self._holds_substance):
            self._start_run()

    def _add(self, item: _OutlineItem) -> None:
        if self._in_notes and not (item.number and item.number > len(self.runs[-1])):
            return
        last = self.runs[-1][-1] if self.runs[-1] else None
        if last and _belongs_under(last, item):
            last.details.append(item)
        else:
            if last and not _continues(last, item):
                self._start_run()
            self.runs[-1].append(item)
        self._holds_substance = self._holds_substance or any(map(is_substance, item.head))

    def _start_run(self) -> None:
        self.runs.append([])
        self._holds_substance = False


def _number(marker: re.Match[str]) -> int:
    label = marker[1] or marker[2]
    return int(label) if label.isdigit() else ord(label) - ord("A") + 1


def _counts_from_one(run: list[_OutlineItem]) -> bool:
    return all(item.number == place for place, item in enumerate(run, start=1))


def _belongs_under(last: _OutlineItem, item: _OutlineItem) -> bool:
    is_indented = item.indent > last.indent + 1
    runs_on = last.is_marked and not item.is_marked and item.line <= last.line + 1
    return is_indented or runs_on or (last.number is not None and item.number is None)


def _continues(last: _OutlineItem, item: _OutlineItem) -> bool:
    """A new kind of marker begins a new list. So does a 1, unless every item is numbered 1."""
    if item.number is None:
        return last.is_marked or not item.is_marked
    return last.number is not None and (item.number > 1 or last.number <= 1)


def _read_table(lines: list[str], has_header: bool, target: str | None) -> list[list[str]]:
    if not has_header and not lines[0].lstrip().startswith("|"):
        return []
    header = _cells(lines[0]) if has_header else []
    rows = [
        [_read_cell(cell, target) for cell in _cells(line)]
        for line in lines[2 if has_header else 0 :]
    ]
    with_substances = {
        column
        for row in rows
        for column, entries in enumerate(row)
        if entries and all(map(is_substance, entries)) and not _is_row_label(column, entries)
    }
    titles = {c: header[c] if c < len(header) else "" for c in with_substances}
    columns = {c for c in with_substances if _PRECURSOR_HEADER.search(titles[c])} or {
        c for c in with_substances if not _OTHER_HEADER.search(titles[c])
    }
    if not columns or any(_ELEMENT_HEADER.fullmatch(title) for title in header):
        return []
    # Whatever stands in these belongs to the set, even if it can't be read.
    columns |= {c for c, title in enumerate(header) if _INGREDIENT_HEADER.fullmatch(title)}
    return [[entry for c, cell in enumerate(row) if c in columns for entry in cell] for row in rows]


def _read_cell(cell: str, target: str | None) -> list[str]:
    if _EMPTY_CELL.fullmatch(cell):
        return []
    # Thousands of cells fit the window only if they are too short to hold a phrase.
    return [cell] if len(cell) < 3 else read_phrase(cell, target)


def _is_row_label(column: int, entries: list[str]) -> bool:
    return column == 0 and len("".join(entries)) == 1 and "A" <= entries[0] <= "J"


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
