"""Printing. Users' text is never read as markup or as terminal control codes."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPED_WIDTH = 200
_SECONDS_BETWEEN_NOTES = 60


def printable(value: object) -> str:
    """The value as text that standard output can show, with control characters spelled out."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Print a table to standard output."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    with console.capture() as capture:
        console.print(table)
    if title:
        click.echo(printable(title))
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))


def print_json(value: object) -> None:
    """Print one JSON value to standard output."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def note(text: str) -> None:
    """Tell the user something on standard error, out of the way of the results."""
    click.echo(printable(text), err=True)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show progress on a terminal's standard error. Yields `advance(n=1)`."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[1:], MofNCompleteColumn(), TimeElapsedColumn())
    label = printable(description).replace("[", r"\[").replace("{", "{{").replace("}", "}}")
    with Progress(
        label,
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda n=1: bar.advance(task, n)


@contextmanager
def stage(name: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and a line a minute in a log."""
    note(name)
    if total is None:
        yield lambda _: None
        return
    done, noted = 0, time.monotonic()
    with progress(name, total) as move_bar:

        def advance(n: int) -> None:
            nonlocal done, noted
            done += n
            move_bar(n)
            if time.monotonic() - noted > _SECONDS_BETWEEN_NOTES and not os.isatty(2):
                note(f"  {done:,} of {total:,}")
                noted = time.monotonic()

        yield advance
