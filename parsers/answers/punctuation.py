"""Turns typographic and CJK punctuation into the ASCII that lists are read in."""

import re

_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_QUOTES = {"“”„‟＂「」『』«»": '"', "‘’‚‛＇": "'"}
_MARKS = {_SPACES: " ", "，、､": ",", "［【〔": "[", "］】〕": "]", **_QUOTES}
_TABLE = str.maketrans("（）｛｝：；＋＝｜．", "(){}:;+=|.") | {
    ord(mark): plain for marks, plain in _MARKS.items() for mark in marks
}
_BETWEEN_ITEMS = re.compile(r"(?<=[\]］】\"'”’」])；")
_QUOTE = re.compile(f"[{''.join(_QUOTES)}]")


def straightened(text: str) -> str:
    """The text in plain punctuation, with every character in its place."""
    return text if text.isascii() else _BETWEEN_ITEMS.sub(",", text).translate(_TABLE)


def has_curly_quote(text: str) -> bool:
    return not text.isascii() and _QUOTE.search(text) is not None
