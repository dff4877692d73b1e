"""Targets on which a run gained, lost or moved the literature's set."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..dataset.splits import draw
from .comparison import Comparison
from .judgements import Judgement
from .runs import Target

_SHOWN = 3
_KINDS = ("gained", "lost", "moved up", "moved down", "matched", "missed")


class Showcase(NamedTuple):
    target: Target
    answers: dict[str, Judgement]


class Group(NamedTuple):
    run: str
    kind: str
    count_of_targets: int
    examples: list[Showcase]


def example_groups(comparison: Comparison) -> Iterator[Group]:
    """Each run beside the reference, by first samples; a run on its own shows hits and misses."""
    reference = comparison.reference
    for name in [name for name in comparison.outcomes if name != reference] or [reference]:
        found: defaultdict[str | None, list[Showcase]] = defaultdict(list)
        for target, (after, *_) in comparison.outcomes[name].items():
            before = comparison.outcomes[reference][target][0]
            alone = "matched" if after.rank else "missed"
            kind = alone if name == reference else _change(before.rank, after.rank)
            found[kind].append(Showcase(target, {reference: before, name: after}))
        for kind in _KINDS:
            if found[kind]:
                # Drawn by a hash rather than picked, so that they are typical; rows come first.
                drawn = sorted(
                    found[kind],
                    key=lambda each: (
                        not all(
                            answer.completion or answer.sets for answer in each.answers.values()
                        ),
                        draw(each.target.text, 0),
                    ),
                )
                yield Group(name, kind, len(drawn), drawn[:_SHOWN])


def _change(before: int | None, after: int | None) -> str | None:
    if before == after:
        return None
    if before is None or after is None:
        return "gained" if before is None else "lost"
    return "moved up" if after < before else "moved down"
