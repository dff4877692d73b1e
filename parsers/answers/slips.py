"""Mends a list of lists in which the model slipped on a bracket or a quote."""

import json
import re
from collections.abc import Iterator

from ..limits import MAX_SET_LENGTH
from .answer import Span
from .rewriting import Edit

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


def mending(text: str) -> Iterator[Edit]:
    """Edits that write each such list anew. Every set keeps its place."""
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
