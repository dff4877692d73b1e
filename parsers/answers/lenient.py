"""The `lenient` parser: the fenced list, and the other shapes that models write."""

from dataclasses import replace
from itertools import chain

from .. import limits
from ..base import Parser
from .answer import Answer, Status, trailing_text
from .fenced import read_fenced
from .literal import TooDeepError
from .loose import read_loose
from .punctuation import has_curly_quote, straightened
from .rewriting import Rewritten
from .series import read_series
from .slips import mending
from .spans import Spans

_OPENING_TAG = "<answer>"
_CLOSING_TAG = "</answer>"


class Lenient(Parser):
    """Also reads bare lists, JSON objects, answer tags, outlines, tables and reactions."""

    name = "lenient"
    formats = frozenset({"sets", "conditions"})
    gives_conditions = False

    def __call__(self, text: str, target: str | None) -> Answer:
        try:
            return (_OPENING_TAG in text and _read_tagged(text, target)) or _read(text, target)
        except TooDeepError:
            return Answer(problem=Status.OVER_LIMIT)


def _read_tagged(text: str, target: str | None) -> Answer | None:
    rest = text.rpartition(_OPENING_TAG)[2]
    tagged, closed, after = rest.partition(_CLOSING_TAG)
    # The whole text may be read after this, so this must be short.
    if len(tagged) > limits.MAX_TAGGED_LENGTH:
        return None
    after = after.strip()
    if text.count("```", 0, len(text) - len(after)) % 2 or after == "```":
        after = after.removeprefix("```")
    if "```" in after.removeprefix("```"):
        return None
    try:
        answer = _read(tagged, target)
    except TooDeepError:
        return None
    if not answer.sets:
        return None
    at = len(text) - len(rest)
    return replace(
        answer,
        trailing=trailing_text(after, 0) if closed else answer.trailing,
        spans=Spans(text, answer.sets, [(at + start, at + end) for start, end in answer.spans]),
    )


def _read(text: str, target: str | None) -> Answer:
    fenced, start = read_fenced(text)
    if fenced.problem is Status.OVER_LIMIT:
        return fenced
    if len(fenced.sets) < 2 and (series := read_series(text, target)):
        answer, end = series
        # A remark on one set replaces no list, but a summary of several does.
        later = read_loose(text, end, target)
        return later if later and len(later.sets) > 1 else answer
    written = "".join(chain.from_iterable(fenced.sets))
    is_spoiled = fenced.problem or "<not a" in written or has_curly_quote(written)
    if start and is_spoiled and (mended := _mend(text, start)):
        return mended
    # Entries without quotes, or objects for sets, are read again below.
    if start and any(not entry.startswith("<not a") for each in fenced.sets for entry in each):
        return replace(fenced, problem=None) if fenced.problem is Status.NO_ANSWER else fenced
    return read_loose(text, start, target) or fenced


def _mend(text: str, start: int) -> Answer | None:
    """The answer of the code block from there, if slips or punctuation were all that spoiled it."""
    code, fence, _ = text[start : start + limits.MAX_TAGGED_LENGTH].partition("```")
    end = start + len(code)
    if not fence and end < len(text):
        return None
    block = Rewritten(straightened(code), start)
    block.apply(mending(block.text))
    if block.text == code:
        return None
    block.apply([(0, 0, "```python\n")])
    answer, _ = read_fenced(f"{block.text}\n{fence}")
    if all(entry.startswith("<not a") for entries in answer.sets for entry in entries):
        return None
    trailing = trailing_text(text[end:].lstrip("`"), 0) if fence else answer.trailing
    spans = Spans(text, answer.sets, block.written_spans(answer.spans))
    return Answer(answer.sets, None if fence else Status.TRUNCATED, False, trailing, (), spans)
