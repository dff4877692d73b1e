"""The options of every command that reads rows."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ..files.text import checked_encoding
from ..tables.reader import TableReader
from .options import Command

_ROW_OPTIONS = (
    click.option("--target-column", metavar="NAME", help="In place of `target`."),
    click.option(
        "--references-column",
        "--precursors-column",
        metavar="NAME",
        help="In place of `references` or `precursors`.",
    ),
    click.option(
        "--encoding",
        metavar="NAME",
        callback=lambda _context, _option, name: name and checked_encoding(name),
        help="A text file's encoding, such as cp1253.  [default: Unicode or Windows-1252]",
    ),
    click.option("--skip-bad-rows", is_flag=True, help="Name and count bad rows, and go on."),
)
_ANSWER_OPTIONS = (
    click.option("--predictions", is_flag=True, help="Score `predictions`, not `completion`."),
    click.option("--completion-column", metavar="NAME", help="In place of `completion`."),
    click.option("--predictions-column", metavar="NAME", help="Score this column of parsed sets."),
)

_TARGET_OPTIONS = (
    click.option("--target", "fixed_target", metavar="FORMULA", help="For rows that name none."),
)
_EXPERIMENT_OPTIONS = (
    click.option("--outcome-column", "outcome", metavar="NAME", help="In place of `outcome`."),
    click.option("--yield-column", "yield_fraction", metavar="NAME", help="In place of `yield`."),
    click.option(
        "--temperature-column", "firing", metavar="NAME", help="In place of `temperature`."
    ),
    click.option("--atmosphere-column", "atmosphere", metavar="NAME", help="For `atmosphere`."),
    click.option("--time-column", "time", metavar="NAME", help="In place of `time`."),
    click.option(
        "--temperature-unit",
        type=click.Choice(["C", "K"], case_sensitive=False),
        help="For a column whose header names none.",
    ),
    click.option(
        "--ignore-column",
        "ignored_columns",
        multiple=True,
        metavar="NAME",
        help="A column that holds no outcome, yield or condition; repeatable.",
    ),
)
# `TableReader`'s field for each of those options. `temperature` is a model's option already.
_SAME_NAMES = "outcome yield_fraction atmosphere time temperature_unit fixed_target ignored_columns"
_FIELDS = {"firing": "temperature"} | {name: name for name in _SAME_NAMES.split()}


def table_options(
    *, answers: bool, experiments: bool = True, target: bool = False
) -> Callable[[Command], Command]:
    """Add the options, and pass the command one `table` instead.

    `answers` says that the rows hold a model's answers, whose column can then be named too.
    `experiments` says the same of a laboratory's findings. `target` adds `--target`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_table(
            *arguments: Any,
            target_column: str | None,
            references_column: str | None,
            encoding: str | None,
            skip_bad_rows: bool,
            predictions: bool = False,
            completion_column: str | None = None,
            predictions_column: str | None = None,
            **options: Any,
        ) -> Any:
            predictions_column = predictions_column or ("predictions" if predictions else None)
            if completion_column and predictions_column:
                raise click.UsageError("Score either the completions or the predictions.")
            columns = target_column, references_column, completion_column, predictions_column
            fields = {
                field: options.pop(name) for name, field in _FIELDS.items() if name in options
            }
            table = TableReader(*columns, encoding, skip_bad_rows, **fields)
            return command(*arguments, table=table, **options)

        decorated: Command = with_table
        further = (
            *_ANSWER_OPTIONS * answers,
            *_TARGET_OPTIONS * target,
            *_EXPERIMENT_OPTIONS * experiments,
        )
        for option in reversed((*_ROW_OPTIONS, *further)):
            decorated = option(decorated)
        return decorated

    return decorate


def refuse_unused(table: TableReader, what: str) -> None:
    """For a use of a command in which it reads no table."""
    if table != TableReader():
        raise click.UsageError(
            f"The column options, --encoding and --skip-bad-rows are for {what}."
        )
