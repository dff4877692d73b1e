"""A training sample's prompt, out of a dataset's cell."""

from collections.abc import Mapping

from ..errors import InputError
from ..files.cells import is_empty
from ..files.text import excerpt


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
