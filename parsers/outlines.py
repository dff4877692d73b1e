"""Finds the last numbered list, bulleted list or run of reactions that holds precursor sets."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .phrases import has_arrow, is_set, is_substance, read_phrase

_LABEL = r"(?i:(?:precursor )?set|option|route|rank|candidate|combination|method|reaction|no\.)"
_NUMBERED = re.compile(
    rf"(?:#++ ?|[-*•] )?\**+(?:{_LABEL} ?#?(\d{{1,4}})\b(?: ?\([^()]*\))?\**+ ?[.:)–—-]?"
    r"|[(#]?(\d{1,4})[.):](?![\d]))\**+ *+"
)
_BULLET = re.compile(r"[-*+•–] ++")
_REVISION = re.compile(r"(?i)final|better|correct|revis|updat|answer|instead")


class Found(NamedTuple):
    """Sets found in loose text, and the lines they span."""

    sets: list[list[str]]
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
    indent: int
    head: list[str]
    # The lines under the head, each read as a phrase.
    details: list[list[str]] = field(default_factory=list)

    def entries(self) -> list[str]:
        """The head's set, or else the one under it: on one line, or a precursor to a line."""
        if several := next(filter(is_set, (self.head, *self.details)), None):
            return several
        singles = [d[0] for d in self.details if len(d) == 1 and is_substance(d[0])]
        is_title = len(singles) > 1 or not any(map(is_substance, self.head))
        return singles if singles and is_title and len(self.head) < 2 else self.head


def find_outline(lines: list[str], target: str | None) -> Found | None:
    """The last list of sets. A list of single substances counts only if there is no other."""
    runs = [
        Found([item.entries() for item in run], run[0].line, run[-1].line, _counts_from_one(run))
        for run in _runs(lines, target)
        if run
    ]
    with_sets = [run for run in runs if run.has_several]
    with_singles = [run for run in runs if any(e and all(map(is_substance, e)) for e in run.sets)]
    return next(reversed(with_sets or with_singles), None)


def _runs(lines: list[str], target: str | None) -> list[list[_Item]]:
    runs: list[list[_Item]] = [[]]
    holds_set = False
    for index, line in enumerate(lines):
        text = line.lstrip()
        if not text or text[0] == "|":
            continue
        indent = len(line) - len(text)
        numbered = _NUMBERED.match(text)
        marker = numbered or _BULLET.match(text)
        number = int(numbered[1] or numbered[2]) if numbered else None
        entries = read_phrase(text[marker.end() :] if marker else text, target)
        last = runs[-1][-1] if runs[-1] else None
        in_numbered = last is not None and last.number is not None
        is_bare_set = is_set(entries) or (has_arrow(text) and any(map(is_substance, entries)))

        if not marker and not is_bare_set:
            is_heading = not indent and (text[0] == "#" or text.rstrip("* ").endswith(":"))
            is_complete = len(runs[-1]) > 1 and not (in_numbered and holds_set)
            if is_heading and (is_complete or _REVISION.search(text)):
                runs.append([])
                holds_set = False
            continue
        if last and (indent > last.indent + 1 or (in_numbered and not numbered)):
            last.details.append(entries)
        else:
            if last and number is not None and not _continues(runs[-1], number):
                runs.append([])
                holds_set = False
            runs[-1].append(_Item(index, number, indent, entries))
        holds_set = holds_set or any(map(is_substance, entries))
    return runs


def _counts_from_one(run: list[_Item]) -> bool:
    return all(item.number == place for place, item in enumerate(run, start=1))


def _continues(run: list[_Item], number: int) -> bool:
    """A number that starts over begins a new list, unless every item is numbered 1."""
    previous = run[-1].number
    return previous is not None and (number > 1 or previous <= 1)
