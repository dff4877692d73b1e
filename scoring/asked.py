"""What a row's prompt asked for: how many sets, and in which format."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import InputError
from ..files.cells import is_empty
from ..files.text import excerpt

MOST_SETS = 100
# The parser for each format, where a config names none.
PARSERS = {"sets": "fenced", "conditions": "conditions"}


class Asked(NamedTuple):
    """Its fields are the row's columns. None where the row doesn't say."""

    sets_asked: int | None = None
    answer_format: str | None = None


NOT_SAID = Asked()


def format_asked(prompt: str) -> str:
    """A prompt asks for conditions if it names the key under which the parser reads them."""
    return "conditions" if "temperature_c" in prompt else "sets"


def read_asked(cell_of: Callable[[str], Any]) -> Asked:
    count, form = cell_of("sets_asked"), cell_of("answer_format")
    if count is None and form is None:
        return NOT_SAID
    return Asked(
        None if is_empty(count) else _count(count), None if is_empty(form) else _format(form)
    )


def _count(cell: object) -> int:
    # A spreadsheet holds it as text, and pandas as a float once any row lacks it.
    with suppress(ValueError):
        if (count := float(str(cell))).is_integer() and 1 <= count <= MOST_SETS:
            return int(count)
    raise InputError(f"sets_asked is a whole number from 1 to {MOST_SETS}, not {excerpt(cell)}")


def _format(cell: object) -> str:
    if (name := str(cell).strip().lower()) not in PARSERS:
        raise InputError(f"answer_format is {' or '.join(map(repr, PARSERS))}, not {excerpt(cell)}")
    return name
