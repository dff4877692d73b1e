"""`synreason evaluate`: compare generation files."""

import click

from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import table_options
from .options import scorer_options
from .output import note, print_json, print_table, printable


@click.command()
@click.argument("runs", metavar="RUN...", nargs=-1, required=True)
@scorer_options(default="lenient")
@click.option("--html", metavar="FILE", help="Write a self-contained report with charts.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@click.option("--reference", metavar="NAME", help="The run to subtract.  [default: the first]")
@click.option(
    "--targets",
    metavar="FILE",
    help="Judge exactly the targets in this split, run or table, which may also supply their "
    "references. They are respelled as by `predict`.  [default: those of all runs]",
)
@click.option(
    "--train",
    multiple=True,
    metavar="FOLDER|FILE",
    help="What the models were trained on, to be warned of shared targets. Of a table with a split "
    "column, the training rows count. May be repeated.",
)
@click.option("--pass-rates", metavar="FILE", help="Write each target's pass rate to a table.")
@click.option(
    "--resamples",
    type=click.IntRange(100, 100_000),
    default=2000,
    show_default=True,
    help="The bootstrap's draws.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the bootstrap.")
@table_options(answers=True)
def command(
    runs: tuple[str, ...],
    scorer: Scorer,
    html: str | None,
    as_json: bool,
    reference: str | None,
    targets: str | None,
    train: tuple[str, ...],
    pass_rates: str | None,
    resamples: int,
    seed: int,
    table: TableReader,
) -> None:
    """Compare runs: accuracy with intervals, misses and traces.

    Each RUN is a file from `synreason predict`, or any file of `target`, `references` and
    `completion`. Write NAME=FILE to name it.
    """
    from ..rlef.evaluation import tables
    from ..rlef.evaluation.evaluating import evaluate
    from ..rlef.generation.run import record_path

    # `--html runs/*` would otherwise take the first run for the report, and replace it.
    if html is not None and not html.lower().endswith((".html", ".htm")):
        raise click.UsageError(f"--html takes the report's name, which ends in .html, not {html}.")
    # Likewise `--pass-rates runs/*`.
    if pass_rates and pass_rates.endswith(".jsonl") and record_path(pass_rates).exists():
        raise click.UsageError(f"--pass-rates would replace the run {pass_rates}.")
    evaluation = evaluate(
        runs,
        scorer,
        reference=reference,
        targets=targets,
        train=train,
        table=table,
        resamples=resamples,
        seed=seed,
    )
    results = evaluation.results()
    if pass_rates:
        evaluation.write_pass_rates(pass_rates)
    if html:
        evaluation.write_report(html)
    if as_json:
        print_json(results)
    else:
        click.echo(printable(tables.headline(results)))
        shown = [tables.accuracy_table(results, name) for name in tables.CONVENTION_TITLES]
        shown += [tables.pass_table(results), tables.misses_table(results)]
        shown += [*tables.experiment_tables(results), tables.answers_table(results)]
        for title, headers, rows in [*shown, tables.costs_table(results)]:
            if rows:
                print_table(headers, rows, f"\n{title}")
    for text in results["notes"]:
        note(text)
