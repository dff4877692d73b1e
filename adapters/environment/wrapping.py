"""What the wrappers for other libraries share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter

from ...files.reading import read_rows
from ...files.source import PathLike


def trainer_rows(data: PathLike, split: str) -> list[Mapping[str, Any]]:
    """A prepared dataset's rows, with their prompts."""
    path = Path(data, "trl", f"{split}.parquet")
    return [row.values for row in read_rows(path, ["prompt", "target", "references"])]


def describe_tool(tool: Callable[..., str]) -> dict[str, Any]:
    """As the Model Context Protocol lists it."""
    schema = TypeAdapter(cast(Any, tool)).json_schema()
    return {"name": tool.__name__, "description": inspect.getdoc(tool), "input_schema": schema}


def most_replies(max_turns: int) -> int:
    """One call past the budget is told that no turns are left, and the next reply is the last."""
    return max_turns + 2
