"""Finds the last numbered list, bulleted list or run of reactions that holds precursor sets."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from .answer import Span
from .firings import is_firings
from .phrases import has_arrow, is_set, is_substance, read_phrase
from .reactions import split_reactions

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


class Found(NamedTuple):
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


@dataclass(slots=True)
class _Item:
    line: int
    number: int | None
    is_marked: bool
    indent: int
    head: list[str]
    span: Span
    # The lines under the head.
    details: list["_Item"] = field(default_factory=list)

    def read(self) -> tuple[list[str], Span]:
        """The head's set, or else the one under it: on one line, or a precursor to a line."""
        if several := next((each for each in (self, *self.details) if is_set(each.head)), None):
            return several.head, (self.span[0], several.span[1])
        singles = [d for d in self.details if len(d.head) == 1 and is_substance(d.head[0])]
        is_title = len(singles) > 1 or not any(map(is_substance, self.head))
        if singles and is_title and len(self.head) < 2:
            return [each.head[0] for each in singles], (self.span[0], singles[-1].span[1])
        return self.head, self.span


def find_outline(lines: list[str], starts: list[int], target: str | None) -> Found | None:
    """The last list of sets. A list of single substances counts only if there is no other.

    `starts` says where each line starts.
    """
    outline = _Outline(target)
    for index, line in enumerate(lines):
        for start, end in split_reactions(line):
            outline.read(index, line[start:end], starts[index] + start)
    runs = [_found(run, lines, starts) for run in outline.runs if run]
    with_sets = [run for run in runs if run.has_several]
    with_singles = [run for run in runs if any(e and all(map(is_substance, e)) for e in run.sets)]
    if with_sets or not with_singles:
        return with_sets[-1] if with_sets else None
    singles = with_singles[-1]
    # Bullets with one precursor each spell out a single set. Numbers rank them.
    entries = [entry for each in singles.sets for entry in each]
    whole = (singles.spans[0][0], singles.spans[-1][1])
    return singles if singles.shows_its_start else singles._replace(sets=[entries], spans=[whole])


def trimmed(line: str, start: int) -> Span:
    """The span of a line that starts there, less the space around it."""
    return start + len(line) - len(line.lstrip()), start + len(line.rstrip())


def item_number(line: str) -> int | None:
    """The number of the item that the line begins, if it has one."""
    numbered = _NUMBERED.match(line.lstrip())
    return _number(numbered) if numbered else None


def item_marker(line: str) -> str:
    """The number or bullet that makes the line an item of a list, with its indent."""
    indent = len(line) - len(line.lstrip())
    marker = _NUMBERED.match(line, indent) or _BULLET.match(line, indent)
    return line[: marker.end()] if marker else ""


def _found(run: list[_Item], lines: list[str], starts: list[int]) -> Found:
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
    return Found(sets, spans, end, run[0].line, last.line, _counts_from_one(run))


class _Outline:
    """Sorts lines into runs of items. Each run is one list."""

    def __init__(self, target: str | None) -> None:
        self.runs: list[list[_Item]] = [[]]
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
            self._add(_Item(index, number, bool(marker), indent, entries, trimmed(line, start)))
        elif not indent and (text[0] == "#" or text.rstrip("* ").endswith(":")):
            self._heading(text)

    def _heading(self, text: str) -> None:
        """Most headings only group one list's sets. Some end it."""
        is_revision = REVISION.search(text)
        self._in_notes = bool(self._holds_substance and not is_revision and _NOTES.search(text))
        if is_revision or (len(self.runs[-1]) > 1 and not self._holds_substance):
            self._start_run()

    def _add(self, item: _Item) -> None:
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


def _counts_from_one(run: list[_Item]) -> bool:
    return all(item.number == place for place, item in enumerate(run, start=1))


def _belongs_under(last: _Item, item: _Item) -> bool:
    is_indented = item.indent > last.indent + 1
    runs_on = last.is_marked and not item.is_marked and item.line <= last.line + 1
    return is_indented or runs_on or (last.number is not None and item.number is None)


def _continues(last: _Item, item: _Item) -> bool:
    """A new kind of marker begins a new list. So does a 1, unless every item is numbered 1."""
    if item.number is None:
        return last.is_marked or not item.is_marked
    return last.number is not None and (item.number > 1 or last.number <= 1)
