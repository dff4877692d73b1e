r"""Puts the answers in `\boxed{…}` on lines of their own, out of the sentences around them."""

import re

from .outlines import REVISION, item_marker

_BOX = re.compile(
    r"\\(?:boxed|fbox) ?\{((?>[^{}]++|\{(?>[^{}]++|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+\})*+)\}"
)
_LAYOUT = re.compile(
    r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr]+\})?|&(?!\w+;)|\\(?:left|right)(?![a-z])"
)
_WORDS = re.compile(r"\\text\{([^{}]*(?:, |\band )[^{}]*)\}")
_SEVERAL = re.compile(r"[+,]|\band\b")
_SAME_SET = re.compile(r"[\s$]*+(?:[+,]|,? ?and|with)[\s$]*+")
_HEADING = "\nAnswer:\n"


def unboxed(text: str) -> str:
    """Boxes in a row are ranked sets, and replace what came before. So does one after "better"."""
    kept: list[str] = []
    position = 0
    was_single = False
    for box in _BOX.finditer(text):
        between = text[position : box.start()]
        earlier, newline, sentence = between.rpartition("\n")
        starts_line = bool(newline) or not position
        line_end = text.find("\n", box.end(), box.end() + 1_000)
        content = _content(box[1])
        is_single = not _SEVERAL.search(content)
        after = text[box.end() : line_end if line_end >= 0 else box.end() + 1_000]
        if _is_part_of_a_set(sentence, after, is_single):
            kept += [between, content]
        elif starts_line and (marker := item_marker(sentence)):
            kept += [earlier, newline, marker, content, "\n"]
        elif is_single and was_single and _SAME_SET.fullmatch(between):
            kept[-1:] = [" + ", content, "\n"]
        else:
            begins = not position or REVISION.search(between)
            kept += [
                earlier if starts_line or position else "",
                _HEADING if begins else "\n",
                content,
                "\n",
            ]
        position, was_single = box.end(), is_single
    return "".join([*kept, text[position:]])


def _is_part_of_a_set(before: str, after: str, is_single: bool) -> bool:
    """Whether the box is a table's cell, or one formula of a set or a reaction."""
    return "|" in before or (is_single and ("+" in before or "+" in after))


def _content(box: str) -> str:
    text = _WORDS.sub(r" \1 ", _LAYOUT.sub("", box)).replace("\\\\", "\n").strip()
    parts = text.split(";")
    return "\n".join(map(str.strip, parts)) if all("+" in part for part in parts) else text
