"""Finds the last Markdown table that holds precursor sets, a row to a set."""

import re
from itertools import groupby

from .outlines import Found, trimmed
from .phrases import is_substance, read_phrase

_RULE = re.compile(r"[|:\s-]+")
_PRECURSOR_HEADER = re.compile(r"(?i)precursor|source|reactant|reagent|starting|\bset\b")
_OTHER_HEADER = re.compile(r"(?i)target|product|note|comment|atmosphere|condition|rank")
_INGREDIENT_HEADER = re.compile(r"(?i)precursor ?\d+|flux|additives?|dopants?")
_ELEMENT_HEADER = re.compile(r"(?i)elements?")
_EMPTY_CELL = re.compile(r"(?i)[-–— ]*|n/a|none")


def find_table(lines: list[str], starts: list[int], target: str | None) -> Found | None:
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
            spans = [trimmed(line, starts[index]) for index, line in block[-len(sets) :]]
            return Found(sets, spans, spans[-1][1], block[0][0], block[-1][0], has_header)
    return None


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
