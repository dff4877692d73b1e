"""The response alone, out of text that was decoded with its prompt."""

import unicodedata

from ..errors import InputError

_LEAST_OVERLAP = 16


def without_prompt(query: str, prompt: str) -> str:
    """Cut the prompt off `query`, where it may stand respaced or shortened from the left.

    Prompts hold example answers, so a query in which the prompt isn't found is refused.
    """
    if query.startswith(prompt):
        return query[len(prompt) :]
    wanted, _ = _skeleton(prompt)
    found, ends = _skeleton(query[: 2 * len(prompt) + 1000])
    if wanted and (start := found.find(wanted)) >= 0:
        return query[ends[start + len(wanted) - 1] :]
    opening = found[:_LEAST_OVERLAP]
    start = wanted.find(opening) if len(opening) == _LEAST_OVERLAP else -1
    while start >= 0:
        if found.startswith(wanted[start:]):
            return query[ends[len(wanted) - start - 1] :]
        start = wanted.find(opening, start + 1)
    raise InputError(
        "the query doesn't begin with its prompt, so the response can't be told from the prompt; "
        "send the prompt as the model saw it"
    )


def _skeleton(text: str) -> tuple[str, list[int]]:
    """The characters that survive any tokenizer's round trip, and where each ends in `text`."""
    kept = [
        (plain, place)
        for place, character in enumerate(text, start=1)
        for plain in unicodedata.normalize("NFKD", character)
        if "!" <= plain <= "~"
    ]
    return "".join(plain for plain, _ in kept), [place for _, place in kept]
