"""What each set adds to the configured reward, and where it stands in the text."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..errors import PluginError
from ..parsers.answers.answer import Span, spans_for
from ..rewards.attempt import Attempt

_NOWHERE = (0, 0)
_LONGEST_FOOTER = 40
_LIST_CLOSES = re.compile(r"[\s,]*+[\])]")


class SetCredit(NamedTuple):
    """The gain at one place of the list. `completion[start:end]` is the text that earned it."""

    gain: float
    start: int
    end: int


def set_credits(
    attempt: Attempt, value_of: Callable[[Attempt], float], spans: Sequence[Span]
) -> tuple[SetCredit, ...]:
    """For each of the K places, the reward of the list up to there less that of the list before."""
    listed = len(attempt.candidates)
    # The whole list stands for its own last place, so that the gains add up.
    rewards = [*(value_of(attempt.first(count)) for count in range(listed)), value_of(attempt)]
    gains = [after - before for before, after in pairwise(rewards)]
    gains += [0.0] * (attempt.k - listed)
    places = [*spans, *[_NOWHERE] * attempt.k]
    return tuple(SetCredit(gain, *span) for gain, span in zip(gains, places, strict=False))


def spans_in(attempt: Attempt, reply: str, parser: str) -> list[Span]:
    """The places of the first K sets, moved from the parser's text to the end of the completion.

    What closes the list stands for the first place that it leaves empty.
    """
    spans, text = list(spans_for(attempt.answer, reply)), attempt.completion
    if not spans:
        return []
    if len(spans) != len(attempt.answer.sets) or not all(
        0 <= start <= end <= len(reply) for start, end in spans
    ):
        raise PluginError(f"the parser {parser!r} must give one span in its text for each set")
    if closing := _LIST_CLOSES.match(reply, spans[-1][1]):
        spans.append(closing.span())
    # The reply is the end of the completion, but for a closing tag, or tool calls that were cut.
    first = spans[0][0]
    found = text.rfind(reply[first:], max(0, len(text) - len(reply) + first - _LONGEST_FOOTER))
    return [(s + found - first, e + found - first) for s, e in spans] if found >= 0 else []
