"""`synreason score`: Top-K, MRR and the mean reward of a file of model replies."""

import sys
from collections import Counter
from contextlib import ExitStack
from importlib import resources
from pathlib import Path
from typing import Any

import click

from ..files.row_writing import row_writer
from ..files.source import STANDARD_STREAM
from ..files.writing import refuse_overwriting
from ..scoring.accuracy import Summary
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from ..tables.rows import BadRows
from ..tables.scoring import score_file
from .columns import table_options
from .options import scorer_options
from .output import note, print_json, print_table, progress

_PROGRESS_STEP = 100


@click.command()
@click.argument("file", required=False)
@click.option("--example", is_flag=True, help="Score the packaged, model-written example.")
@scorer_options()
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    help="Write each row's score: .jsonl, .json, .csv, .tsv, .parquet, .xlsx, or - to print them.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy a column to --out; repeatable.")
@table_options(answers=True)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=1, metavar="N", help="Processes that score."
)
def command(
    file: str | None,
    example: bool,
    scorer: Scorer,
    as_json: bool,
    out: str | None,
    keep: tuple[str, ...],
    table: TableReader,
    workers: int,
) -> None:
    """Score a file of model replies against the literature.

    FILE is JSON Lines, JSON, CSV, TSV, Parquet or xlsx, or - for standard input. Each row has
    `target`, `references`, and a `completion` (the reply's text) or `predictions` (its sets).
    """
    if file is None and not example and not sys.stdin.isatty():
        file = STANDARD_STREAM
    if example == bool(file):
        raise click.UsageError("Give a FILE (- for standard input), or --example.")
    if keep and not out:
        raise click.UsageError("--keep needs --out.")
    if as_json and out == STANDARD_STREAM:
        raise click.UsageError("--json and --out - would both print. Give --out a file.")
    summary, bad_rows = Summary(scorer), BadRows(table.skip_bad_rows)
    counts = Counter(from_predictions=0, without_references=0)
    with ExitStack() as stack:
        source: str | Path = file or stack.enter_context(
            resources.as_file(resources.files(__package__) / "textbook.jsonl")
        )
        refuse_overwriting([source], [out])
        write = stack.enter_context(row_writer(out)) if out else None
        advance = stack.enter_context(progress("Scoring"))
        rows = score_file(source, scorer, table, keep=keep, workers=workers, on_bad_row=bad_rows)
        for scored, row in enumerate(rows, 1):
            summary.add(row.score, row.asked)
            counts["from_predictions"] += row.from_predictions
            counts["without_references"] += not row.has_references
            if write:
                write(row.record())
            if scored % _PROGRESS_STEP == 0:
                advance(_PROGRESS_STEP)

    results = summary.results() | {"skipped": bad_rows.count} | counts
    if as_json:
        print_json(results)
    elif out != STANDARD_STREAM:
        _print_results(results)
    bad_rows.report()
    _print_notes(results, scorer)


def _print_results(results: dict[str, Any]) -> None:
    n = results["n"]
    measures = [
        [f"Top-{k}", f"{share:.4f}", f"{results['hits'][k]:,}"]
        for k, share in results["top_k"].items()
        if int(k) <= results["k"]
    ]
    measures.append(["MRR", f"{results['mrr']:.4f}", ""])
    measures.append(["mean reward", f"{results['mean_reward']:.4f}", ""])
    if len(results["components"]) > 1:
        measures += [[f"  {name}", f"{v:.4f}", ""] for name, v in results["components"].items()]
    title = f"{n:,} rows scored with {results['config']} (fingerprint {results['fingerprint']})\n"
    print_table(["measure", "value", "rows"], measures, title)
    click.echo()
    statuses = [[name, f"{c / n:.4f}", f"{c:,}"] for name, c in results["statuses"].items() if c]
    print_table(["status", "share", "rows"], statuses)


def _print_notes(results: dict[str, Any], scorer: Scorer) -> None:
    n = results["n"]
    if results["without_references"]:
        note(f"Rows without references, which count as misses: {results['without_references']:,}.")
    if 0 < results["from_predictions"] < n:
        note(
            f"Rows scored by `predictions`, having no completion: {results['from_predictions']:,}."
        )
    unanswered = results["statuses"]["no_answer"]
    if scorer.parser.lenient_counterpart() and unanswered > max(n / 2, results["from_predictions"]):
        note("Most replies hold no list in a code fence. --preset lenient reads other shapes.")
