"""Tidies a text for reading, and keeps track of where each part of it was written.

Punctuation becomes ASCII, and a list of lists with a slip in a bracket or a quote is mended.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..limits import MAX_SET_LENGTH
from .answer import Span

# From where to where the text is replaced, and by what.
Edit = tuple[int, int, str]

_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_QUOTES = {"“”„‟＂「」『』«»": '"', "‘’‚‛＇": "'"}
_MARKS = {_SPACES: " ", "，、､": ",", "［【〔": "[", "］】〕": "]", **_QUOTES}
_TABLE = str.maketrans("（）｛｝：；＋＝｜．", "(){}:;+=|.") | {
    ord(mark): plain for marks, plain in _MARKS.items() for mark in marks
}
_BETWEEN_ITEMS = re.compile(r"(?<=[\]］】\"'”’」])；")
_QUOTE = re.compile(f"[{''.join(_QUOTES)}]")

# Past these it is no answer with a slip, but noise.
_MOST_LISTS = 30
_MOST_SLIPS = 4

_COMMENT = r"(?:\#|//)[^\n]{0,200}+"
_GAP = rf"(?>[\s,]++|{_COMMENT}){{0,20}}+"
_STRING = r"""(?:"[^"\n]{0,256}+"|'[^'\n]{0,256}+')"""
_START = re.compile(rf"""\[(?={_GAP}\[?[\[(]\s*+[^\s"',]{{0,40}}+["'])""")
_SET = re.compile(rf"[\[(]{_GAP}(?>{_STRING}(?:\s*+,{_GAP}|{_GAP}(?=[\])]))){{1,50}}+[\])]")
_SKIP = re.compile(_GAP)
_NEXT_SET = r"""[\[(]\s*+["']"""
# After the list's last bracket, only a further set shows that it was one too many.
_GOES_ON = re.compile(rf"[\])}}]\s*+,{_GAP}(?=\[\s*+[\"'])|[)}}](?=\s*+\])|\[(?={_NEXT_SET})")
_CLOSES = re.compile(r"[\])}]++")
_DAMAGE_ENDS = re.compile(
    rf"""(?<=[\s,\]]){_NEXT_SET}|(?<=[\])}}])\s*+\]|(?<=["'])\s*+\n\s*+\]|```"""
)
_IGNORED = re.compile(rf"{_STRING}(?=\s*+[,\])}}#/:+])|{_COMMENT}")
_PAIR = re.compile(r"\(\)|\[\]|\{\}")
_NOT_SYNTAX = re.compile(r"""[^\[\](){}"']++""")
_STRINGS = re.compile(rf"({_STRING})|{_COMMENT}")
_EDGES = re.compile(r"""\A[\s\[({]*+(?=["'])|(?<=["'])[\s\])}]*+\Z|\A\s*+\[|\]\s*+\Z""")


class Rewritten:
    """`text` is the part of a longer one from `offset`, after each round of edits."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self._offset = offset
        self._passes: list[_Pass] = []

    def apply(self, edits: Iterable[Edit]) -> None:
        """Make the edits, which are in order and don't overlap."""
        kept: list[str] = []
        bounds = _Pass([], [])
        position = shift = 0
        for start, end, replacement in edits:
            kept += (self.text[position:start], replacement)
            bounds.old.extend((start, end))
            bounds.new.extend((start + shift, start + shift + len(replacement)))
            position, shift = end, shift + len(replacement) - (end - start)
        if kept:
            self.text = "".join([*kept, self.text[position:]])
            self._passes.append(bounds)

    def replace(self, pattern: re.Pattern[str], replacement: str) -> None:
        self.apply((*match.span(), replacement) for match in pattern.finditer(self.text))

    def written_end(self, end: int) -> int:
        """Where what ends there ended as written. Within an edit, that is the edit's end."""
        return self._written(end, is_end=True)[0]

    def written_spans(self, spans: Sequence[Span]) -> list[Span]:
        """The spans as written, or none if one starts or ends within an edit."""
        written = []
        for start, end in spans:
            (start, is_exact), (end, is_exact_too) = self._written(start), self._written(end, True)
            if not (is_exact and is_exact_too):
                return []
            written.append((start, end))
        return written

    def _written(self, at: int, is_end: bool = False) -> tuple[int, bool]:
        is_exact = True
        for old, new in reversed(self._passes):
            # What was deleted at either edge stays outside the span.
            index = bisect_left(new, at) if is_end else bisect_right(new, at)
            if index % 2:
                index -= not is_end
                is_exact &= at == new[index]
                at = old[index]
            elif index:
                at += old[index - 1] - new[index - 1]
        return self._offset + at, is_exact


def straightened(text: str) -> str:
    """The text in plain punctuation, with every character in its place."""
    return text if text.isascii() else _BETWEEN_ITEMS.sub(",", text).translate(_TABLE)


def has_curly_quote(text: str) -> bool:
    return not text.isascii() and _QUOTE.search(text) is not None


def mending(text: str) -> Iterator[Edit]:
    """Edits that write anew each list with a slip. Every set keeps its place."""
    position = 0
    for _ in range(_MOST_LISTS):
        if not (opening := _START.search(text, position)):
            break
        sets, position, is_closed = _read_sets(text, opening.end())
        if sets and not _is_balanced(text[opening.start() : position] + ("" if is_closed else "]")):
            at = opening.end()
            for entries, (start, end) in sets:
                yield at, start, "" if at == opening.end() else ", "
                yield start, end, json.dumps(entries, ensure_ascii=False).replace("\\\\", "\\")
                at = end
            yield at, position, "]" if is_closed else ""


class _Pass(NamedTuple):
    """The bounds of one round's edits, each start followed by its end, before it and after it."""

    old: list[int]
    new: list[int]


def _read_sets(text: str, position: int) -> tuple[list[tuple[list[str], Span]], int, bool]:
    """The sets from there on, where they end, and whether the list closes."""
    sets: list[tuple[list[str], Span]] = []
    slips = 0
    while slips <= _MOST_SLIPS:
        gap = _SKIP.match(text, position)
        at = gap.end() if gap else position
        if clean := _SET.match(text, at):
            sets.append(([each[1:-1] for each in _STRINGS.findall(clean[0]) if each], clean.span()))
            position = clean.end()
            continue
        slips += 1
        if stray := _GOES_ON.match(text, at):
            position = stray.end()
        elif closing := _CLOSES.match(text, at):
            return sets, closing.end(), True
        elif (end := _DAMAGE_ENDS.search(text, at + 1, at + MAX_SET_LENGTH)) and end[0] != "```":
            if "\n\n" in (damaged := text[at : end.start()]):
                return sets, position, False
            sets.append((_entries(damaged), (at, at + len(damaged.rstrip(", \t\r\n")))))
            position = end.start()
        else:
            return sets, position, False
    return [], position, False


def _entries(damaged: str) -> list[str]:
    pieces = re.sub(_COMMENT, "", damaged).split(",")
    entries = (_EDGES.sub("", piece.strip()).strip("\"'") for piece in pieces)
    return [entry for entry in entries if entry]


def _is_balanced(text: str) -> bool:
    marks = _NOT_SYNTAX.sub("", _IGNORED.sub("", text))
    for _ in range(8):
        marks = _PAIR.sub("", marks)
    return not marks
