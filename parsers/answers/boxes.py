r"""Puts the answers in `\boxed{…}` on lines of their own, out of the sentences around them."""

import re

from .outlines import REVISION, item_marker
from .rewriting import Edit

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


def unboxing(text: str) -> list[Edit]:
    """Boxes in a row are ranked sets, and replace what came before. So does one after "better"."""
    edits: list[Edit] = []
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
            cut, lead, tail = box.start(), "", ""
        elif starts_line and (marker := item_marker(sentence)):
            cut, lead, tail = box.start() - len(sentence) + len(marker), "", "\n"
        elif is_single and was_single and _SAME_SET.fullmatch(between):
            edits[-1] = (position - 1, position, "")
            cut, lead, tail = position, " + ", "\n"
        else:
            begins = not position or REVISION.search(between)
            cut, lead, tail = position + len(earlier), _HEADING if begins else "\n", "\n"
        edits.append((cut, box.start(1), lead))
        if content != box[1]:
            edits.append((*box.span(1), content))
        edits.append((box.end(1), box.end(), tail))
        position, was_single = box.end(), is_single
    return edits


def _is_part_of_a_set(before: str, after: str, is_single: bool) -> bool:
    """Whether the box is a table's cell, or one formula of a set or a reaction."""
    return "|" in before or (is_single and ("+" in before or "+" in after))


def _content(box: str) -> str:
    text = _WORDS.sub(r" \1 ", _LAYOUT.sub("", box)).replace("\\\\", "\n").strip()
    parts = text.split(";")
    return "\n".join(map(str.strip, parts)) if all("+" in part for part in parts) else text
