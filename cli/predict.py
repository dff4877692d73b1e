"""`synreason predict`: ask a model, or the baseline, for precursors."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click

from ..chemistry.conditions import Conditions
from ..files.writing import json_line
from ..rlef.baseline.suggesting import Suggestion
from ..rlef.dataset.splits import SPLITS
from ..rlef.generation.predicting import ModelOptions, Prediction, predict
from ..rlef.generation.run import RunRecord, read_record
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import refuse_unused, table_options
from .model_options import model_options
from .options import normalizer_options
from .output import note, print_table, printable, progress

_DOIS_SHOWN = 2


@click.command("predict")
@click.argument("formulas", nargs=-1)
@click.option("--data", metavar="FOLDER", help="A prepared dataset.")
@click.option("--split", type=click.Choice(SPLITS), help="Its split to answer.  [default: test]")
@click.option("--targets", "targets_file", metavar="FILE", help="A table of targets instead.")
@click.option(
    "--sample",
    "n",
    type=click.IntRange(1),
    help="Answer only so many targets, drawn by --seed. A larger sample holds every smaller one.",
)
@click.option(
    "--samples-per-target",
    "-n",
    type=click.IntRange(1),
    help="Replies for each target, each under its own seed.  [default: 1]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The generation file, NAME.jsonl. The same command again resumes it.",
)
@model_options
@normalizer_options
@table_options(answers=False)
@click.option("--json", "as_json", is_flag=True, help="Print the rows, or with --out the record.")
def command(
    formulas: tuple[str, ...],
    data: str | None,
    split: str | None,
    targets_file: str | None,
    n: int | None,
    samples_per_target: int | None,
    out: Path | None,
    model: ModelOptions,
    scorer: Scorer,
    table: TableReader,
    as_json: bool,
) -> None:
    """Suggest precursors for FORMULAS, or for every target of a dataset's split.

    A folder made by `synreason train` brings its own prompt, K, temperature and token limit.
    """
    if sum(map(bool, (formulas, split, targets_file))) > 1:
        raise click.UsageError("Give only one of FORMULAS, --split and --targets.")
    if not (formulas or targets_file or data):
        raise click.UsageError("Give formulas, --data FOLDER or --targets FILE.")
    if not (out or formulas or as_json):
        raise click.UsageError("Give --out NAME.jsonl, for the replies to be written to.")
    if not targets_file:
        refuse_unused(replace(table, skip_bad_rows=False), "--targets")
    predictions = predict(
        Path(targets_file) if targets_file else formulas or None,
        data=data,
        split=split,
        sample=n,
        samples_per_target=samples_per_target,
        out=out,
        scorer=scorer,
        table=table,
        stage=progress,
        **model,
    )
    if out and (record := read_record(out)):
        if as_json:
            click.echo(record.model_dump_json(indent=2))
        note(_summary(out, record))
        return
    for prediction in predictions:
        if as_json:
            row = prediction.row()
            if formulas and prediction.suggestions:
                row["suggestions"] = list(map(asdict, prediction.suggestions))
            click.echo(json_line(row), nl=False)
        elif prediction.suggestions:
            print_suggestions(prediction.target, prediction.suggestions, prediction.conditions)
        else:
            _print(prediction)


def _summary(out: Path, record: RunRecord) -> str:
    facts = [f"{record.rows:,} rows"]
    if record.tokens_per_second:
        facts.append(f"{record.tokens_per_second:,.1f} tokens a second")
    if record.peak_memory_bytes:
        facts.append(f"peak memory {record.peak_memory_bytes / 1e9:.2f} GB")
    return f"{out}: {', '.join(facts)}."


def _print(prediction: Prediction) -> None:
    target = prediction.target + (f", sample {prediction.sample}" if prediction.sample else "")
    cut_off = " (cut off: raise --max-tokens)" if prediction.finish_reason == "length" else ""
    if prediction.sets:
        headers, firings = firing_columns(prediction.conditions, len(prediction.sets))
        sets = enumerate(zip(prediction.sets, firings, strict=True), start=1)
        rows = [(rank, " + ".join(each), *firing) for rank, (each, firing) in sets]
        print_table(["rank", "precursors", *headers], rows, title=target + cut_off)
    else:
        click.echo(printable(f"{target}: no answer in the reply{cut_off}\n{prediction.completion}"))
    click.echo()


def firing_columns(stated: Sequence[Conditions], sets: int) -> tuple[list[str], list[list[str]]]:
    """The headers, and each set's cells. There are none if the answer states no conditions."""
    if not stated:
        return [], [[]] * sets
    return ["°C", "atmosphere"], [
        ["" if each.temperature_c is None else f"{each.temperature_c:g}", each.atmosphere or ""]
        for each in stated
    ]


def print_suggestions(
    target: str, suggestions: Sequence[Suggestion], conditions: Sequence[Conditions]
) -> None:
    """The sets, each with the numbers of its nearest recipes, and then those recipes."""
    precedents = dict.fromkeys(recipe for each in suggestions for recipe in each.precedents)
    numbers = {recipe: f"[{number}]" for number, recipe in enumerate(precedents, start=1)}
    any_fails = any(each.fault for each in suggestions)
    any_failed = any(each.failed for each in suggestions)
    stated, firings = firing_columns(conditions, len(suggestions))
    headers = ["rank", "precursors", *stated, "probability", "nearest recipes"]
    print_table(
        [*headers, *["in your sheet"] * any_failed, *["fails verify"] * any_fails],
        [
            (
                rank,
                " + ".join(each.precursors),
                *firings[rank - 1],
                f"{each.probability:.3f}" if each.probability >= 0.001 else "<0.001",
                " ".join(numbers[recipe] for recipe in each.precedents),
                *[each.failed or ""] * any_failed,
                *[each.fault or ""] * any_fails,
            )
            for rank, each in enumerate(suggestions, start=1)
        ],
        title=target,
    )
    click.echo()
    for recipe, number in numbers.items():
        papers = list({doi.lower(): doi for doi in recipe.dois}.values())  # DOIs have no case
        dois = ", ".join(papers[:_DOIS_SHOWN]) or "no DOI"
        if (more := len(papers) - _DOIS_SHOWN) > 0:
            dois += f" and {more} more"
        click.echo(
            printable(f"{number} {recipe.target} from {' + '.join(recipe.precursors)} ({dois})")
        )
    if any(each.temperature_c is None for each in conditions):
        click.echo("No temperature is given where no like training target states one.")
    if warning := suggestions[0].warning:
        click.echo(f"Warning: {warning}")
    click.echo()
