"""Separates a model's reasoning from its answer."""

OPENING_TAG = "<think>"
CLOSING_TAG = "</think>"


def split_reasoning(completion: str, require_end: bool = False) -> tuple[str, str | None]:
    """Return the reasoning, and the text after it: None if the reasoning never ends.

    A chat template may open the reasoning itself, and cut-off reasoning then shows no tag at all.
    `require_end` is for those templates.
    """
    reasoning, closed, rest = completion.rpartition(CLOSING_TAG)
    if OPENING_TAG in rest or (require_end and not closed):
        return completion, None
    return reasoning, rest
