"""The options that name the columns of a file of replies."""

import functools
from typing import Any

import click

from ..core.items import Columns
from .options import Command


def column_options(command: Command) -> Command:
    """Add the options, and pass the command one `columns` instead."""

    @click.option("--predictions", is_flag=True, help="Score `predictions`, not `completion`.")
    @click.option("--target-column", metavar="NAME", help="In place of `target`.")
    @click.option("--references-column", metavar="NAME", help="In place of `references`.")
    @click.option("--completion-column", metavar="NAME", help="In place of `completion`.")
    @click.option("--predictions-column", metavar="NAME", help="Score this column of parsed sets.")
    @functools.wraps(command)
    def with_columns(
        *arguments: Any,
        predictions: bool,
        target_column: str | None,
        references_column: str | None,
        completion_column: str | None,
        predictions_column: str | None,
        **options: Any,
    ) -> Any:
        predictions_column = predictions_column or ("predictions" if predictions else None)
        if completion_column and predictions_column:
            raise click.UsageError("Score either the completions or the predictions.")
        columns = Columns(target_column, references_column, completion_column, predictions_column)
        return command(*arguments, columns=columns, **options)

    return with_columns
