"""A training sample's prompt, references and target, out of a dataset's cells."""

import json
from collections.abc import Mapping, MutableSequence
from typing import NamedTuple

from ..errors import InputError
from ..files.cells import is_empty, read_sets
from ..files.text import excerpt


class Label(NamedTuple):
    references: list[list[str]]
    target: str | None


def read_label(cell: object, target: object = None) -> Label:
    """Read references, or an object of `references` and `target`; either may be JSON text."""
    if isinstance(cell, str) and cell.lstrip().startswith("{") and '"references"' in cell:
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the label is not valid JSON: {error}") from None
    if isinstance(cell, Mapping):
        if "references" not in cell:
            raise InputError(f"the label has no key 'references'; its keys are {list(cell)}")
        cell, target = cell["references"], cell.get("target") if is_empty(target) else target
    # An empty list is meant, and is the scorer's to allow or refuse. An empty cell is a slip.
    if is_empty(cell):
        raise InputError('there are no references; give precursor sets, as in [["BaCO3", "TiO2"]]')
    references = read_sets(_as_lists(cell))
    if is_empty(target):
        return Label(references, None)
    if not isinstance(target, str):
        raise InputError(f"the target must be a formula as text, not {excerpt(target)}")
    return Label(references, target)


def _as_lists(cell: object) -> object:
    """Hydra's lists, and others that aren't Python's own, as plain ones."""
    if isinstance(cell, MutableSequence) and not isinstance(cell, list):
        return [_as_lists(item) for item in cell]
    return cell


def read_prompt(cell: object) -> list[Mapping[str, object]]:
    """A prompt as chat messages; text is one message from the user."""
    if is_empty(cell) or cell == []:
        raise InputError("the prompt is empty")
    if isinstance(cell, str):
        return [{"role": "user", "content": cell}]
    if isinstance(cell, list) and all(
        isinstance(message, dict) and "role" in message and "content" in message for message in cell
    ):
        return cell
    raise InputError(f"the prompt {excerpt(cell)} is not text or role and content pairs")
