"""`synreason explain`: why one completion scored as it did."""

from typing import Any

import click

from ..core.explanation import explain
from ..core.items import Columns, Item
from ..core.scorer import Scorer
from ..errors import InputError
from ..files.cells import read_sets
from ..files.reading import read_rows
from ..files.source import source_name
from ..files.text import read_text
from .columns import column_options
from .options import scorer_options
from .output import note, print_json, print_table, printable


@click.command()
@click.argument("file", default="-")
@click.option("--target", metavar="FORMULA", help="The material to make.")
@click.option(
    "--reference",
    "-r",
    "references",
    multiple=True,
    metavar="SET",
    help='A literature set, such as "BaCO3 + TiO2"; repeatable.',
)
@click.option(
    "--row",
    type=click.IntRange(1),
    metavar="N",
    help="FILE holds rows; explain the one that `synreason score --out` numbers N.",
)
@scorer_options()
@column_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    file: str,
    target: str | None,
    references: tuple[str, ...],
    row: int | None,
    scorer: Scorer,
    columns: Columns,
    as_json: bool,
) -> None:
    """Show what was read from one reply, and which set matched.

    FILE holds the reply's text (standard input by default), or with --row is any file that
    `synreason score` reads.
    """
    if row is None:
        if not references and scorer.needs_references:
            raise click.UsageError("Give --reference, or --row for a file of rows.")
        sets = [entries for reference in references for entries in read_sets(reference)]
        explanation = explain(scorer, Item(target, sets, read_text(file), None, False))
    elif target or references:
        raise click.UsageError("With --row, the target and references come from the file.")
    else:
        explanation = _explain_row(file, row, scorer, columns)
    if as_json:
        print_json(explanation)
    else:
        _print(explanation)


def _explain_row(file: str, number: int, scorer: Scorer, columns: Columns) -> dict[str, Any]:
    rows = read_rows(file, columns.required(scorer))
    row = next((row for row in rows if row.number == number), None)
    if row is None:
        raise InputError(
            f"{source_name(file)} has no row {number:,}. Headers and blank lines are counted too"
        )
    # A workbook's sheets share their numbers, so say which was taken.
    note(f"Explaining {row.place}.")
    item = columns.read(row)
    try:
        return explain(scorer, item)
    except InputError as error:
        raise row.error(str(error)) from None


def _print(explanation: dict[str, Any]) -> None:
    rank = f", rank {explanation['rank']}" if explanation["rank"] else ""
    click.echo(f"Reward {explanation['reward']:.4g}{rank}: {explanation['meaning']}.")
    for number, reference in enumerate(explanation["references"], start=1):
        click.echo(printable(f"Reference {number}: {' + '.join(reference)}"))
    if sets := explanation["sets"]:
        click.echo()
        rows = [
            [s["place"], ", ".join(s["written"]), " + ".join(s["read"]), s["verdict"]] for s in sets
        ]
        print_table(["set", "written", "read as", "verdict"], rows)
    if explanation["sets_past_k"]:
        click.echo(f"Sets past the first {len(sets)} don't count: {explanation['sets_past_k']}.")
    if len(components := explanation["components"]) > 1:
        click.echo()
        weights = explanation["weights"]
        rows = [[name, f"{v:.4f}", f"{weights[name]:.4g}"] for name, v in components.items()]
        print_table(["term", "value", "weight"], rows)
