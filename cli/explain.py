"""`synreason explain`: why one completion scored as it did."""

from dataclasses import replace
from typing import Any

import click

from ..files.text import read_text
from ..scoring.references import read_references
from ..scoring.scorer import Scorer
from ..scoring.shortcuts import explain
from ..tables.reader import TableReader
from ..tables.scoring import explain_row
from .columns import refuse_unused, table_options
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
@table_options(answers=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    file: str,
    target: str | None,
    references: tuple[str, ...],
    row: int | None,
    scorer: Scorer,
    table: TableReader,
    as_json: bool,
) -> None:
    """Show what was read from one reply, and which set matched.

    FILE holds the reply's text (standard input by default), or with --row is any file that
    `synreason score` reads.
    """
    if row is None:
        if not references and scorer.needs_references:
            raise click.UsageError("Give --reference, or --row for a file of rows.")
        refuse_unused(replace(table, encoding=None), "a file of rows, with --row")
        sets = [each for reference in references for each in read_references(reference)]
        reply = read_text(file, encoding=table.encoding)
        explanation = explain(reply, sets, target, scorer)
    elif target or references:
        raise click.UsageError("With --row, the target and references come from the file.")
    else:
        explanation, place = explain_row(file, row, scorer, table)
        # A workbook's sheets share their numbers, so say which was taken.
        note(f"Explaining {place}.")
    (print_json if as_json else _print)(explanation.results())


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
