"""Finds the markers of reasoning of a family that we don't list."""

import re
from collections import Counter

from ..limits import MAX_CLOSING_DISTANCE
from .mentions import is_mention
from .tags import BRACKETS, TAG, Tag, read_tag

# Different tags in one reply, and tags in the chat header before it.
_MOST_TAGS = 200
_MOST_HEADERS = 6
_BEFORE_TAG = re.compile(r"[\s\ufeff\u200b]{0,100}+(?:(?i:assistant|model):?\s{0,100}+)?")
_HEADER = re.compile(r"s|bos|text|turn|im|sentence|header|.*(?:assistant|model|bot|role|id|token)")
# Any name of up to three letters is taken for HTML too.
_MARKUP = re.compile(
    r".{0,3}|html|head|body|main|title|header|section|article|details|summary|blockquote|center"
    r"|table|code|span|font|mark|small|strong|markdown|json|python|message|content|text|channel"
    r"|user|system|.*(?:tool|function|action).*"
)
_PLAIN_TAG = re.compile(r"<[a-z_:-]++>")
_PROSE = re.compile(r"\s{0,100}+(?:(?>[^\W\d_]|['’,.]){1,20}+ ){2}[^\W\d_]")


def opening_pair(text: str, start: int = 0) -> tuple[str, str | None] | None:
    """The tag that opens reasoning right there, and the one that ends it if any does."""
    for _ in range(_MOST_HEADERS):
        before = _BEFORE_TAG.match(text, start)
        found = TAG.match(text, before.end() if before else start)
        if not found:
            return None
        tag, start = read_tag(found[0]), found.end()
        if tag.names_reasoning and not tag.closes:
            return found[0], _closing(text, found, tag)
        if not _HEADER.fullmatch(tag.name):
            return _by_its_use(text, found, tag)
    return None


def closing_pair(text: str) -> tuple[str, str] | None:
    """Of reasoning that the text ends but doesn't open: its opening tag, and its end.

    Where the text holds no opening tag at all, the end stands for both.
    """
    if not (written := _written(text, 0)):
        return None
    tags = {each: tag for each, tag in _read(written).items() if tag.names_reasoning}
    depths: Counter[str] = Counter()
    for found in (each for each in written if each[0] in tags):
        name, closes = tags[found[0]]
        if closes and depths[name]:
            depths[name] -= 1
        elif not is_mention(text, *found.span()):
            if closes:
                opening = next((each for each in tags if tags[each] == (name, False)), found[0])
                return opening, found[0]
            depths[name] += 1
    return None


def last_opening(prompt: str) -> str:
    """The tag that opens reasoning at the very end of a prompt, if one does."""
    for found in TAG.finditer(prompt, max(0, len(prompt) - 200)):
        tag = read_tag(found[0])
        if found.end() == len(prompt) and tag.names_reasoning and not tag.closes:
            return found[0]
    return ""


def _by_its_use(text: str, found: re.Match[str], tag: Tag) -> tuple[str, str | None] | None:
    """A tag whose name tells nothing opens reasoning if it sets prose apart from the reply."""
    is_known = tag.closes or tag.names_answer or _MARKUP.fullmatch(tag.name) or "think" in tag.name
    if is_known or not _PROSE.match(text, found.end()):
        return None
    closing = _closing(text, found, tag)
    if closing is None:
        # Other brackets also make headings, which nothing closes.
        is_cut = _PLAIN_TAG.fullmatch(found[0]) and not text.rstrip().endswith("```")
        return (found[0], None) if is_cut else None
    holds_sets = text.rstrip().endswith(closing) or text.count(closing) > 1
    return None if holds_sets else (found[0], closing)


def _closing(text: str, opening: re.Match[str], tag: Tag) -> str | None:
    tags = _read(_written(text, opening.end()))
    if own := next((each for each, other in tags.items() if other == (tag.name, True)), None):
        return own
    # Headings and special tokens last until the answer's. XML must be closed.
    if not tag.names_reasoning or (opening[0][0] == "<" and opening[0][1] not in "|｜"):
        return None
    alike = (each for each in tags if each[0] == opening[0][0] and each != "<answer>")
    return next((each for each in alike if _begins_the_answer(tags[each])), None)


def _begins_the_answer(tag: Tag) -> bool:
    return not tag.name if tag.closes else tag.names_answer


def _read(written: list[re.Match[str]]) -> dict[str, Tag]:
    """The different tags among them, from the last."""
    different = dict.fromkeys(found[0] for found in reversed(written))
    return {each: read_tag(each) for each in list(different)[:_MOST_TAGS]}


def _written(text: str, start: int) -> list[re.Match[str]]:
    """The tags from there on, if they are near the end of the text."""
    start = max(start, len(text) - MAX_CLOSING_DISTANCE)
    # Much quicker than the pattern is at passing over prose.
    brackets = "<[" if text.isascii() else BRACKETS
    starts = [at for bracket in brackets if (at := text.find(bracket, start)) >= 0]
    return list(TAG.finditer(text, min(starts))) if starts else []
