"""`synreason benchmark`: compare with published models."""

from collections.abc import Mapping
from pathlib import Path

import click

from ..rlef.benchmarks.catalog import BENCHMARKS
from ..rlef.benchmarks.export import export_benchmark
from ..rlef.benchmarks.running import KS, BenchmarkResults, benchmark
from ..rlef.generation.predicting import ModelOptions
from ..rlef.prompts.prompt import load_prompt
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import refuse_unused, table_options
from .data import download
from .model_options import model_options
from .options import normalizer_options
from .output import note, print_json, print_table, printable, progress

_PROMPT_OPTIONS = {"prompt", "k", "thinking"}


@click.command("benchmark")
@click.argument("name", type=click.Choice(list(BENCHMARKS)))
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--fold", type=int, help="Only this fold of synthgpt's five.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    help="Ask only so many targets, drawn by --seed. Quoted figures stay whole.",
)
@click.option(
    "--samples-per-target", "-n", type=click.IntRange(1), help="So many replies from your model."
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a fold, by default the first, as a prepared dataset, and run nothing.",
)
@click.option(
    "--data",
    metavar="FOLDER",
    help="A dataset for --shots. Without a model, its baseline is entered as yours.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep your model's replies in NAME.jsonl. The same command again resumes it.",
)
@model_options
@normalizer_options
@table_options(answers=True)
@click.option("--json", "as_json", is_flag=True, help="Print the results, or the manifest.")
def command(
    name: str,
    runs: tuple[str, ...],
    fold: int | None,
    sample: int | None,
    samples_per_target: int | None,
    export: Path | None,
    data: str | None,
    out: Path | None,
    model: ModelOptions,
    scorer: Scorer,
    table: TableReader,
    as_json: bool,
) -> None:
    """Run a public benchmark: the baseline and your model, beside the published figures.

    Name a model as for `synreason predict`, or give generation files as RUN or NAME=RUN.
    """
    if not runs:
        refuse_unused(table, "RUN")
    if export:
        if runs or sample or samples_per_target or data or out or model.keys() - _PROMPT_OPTIONS:
            raise click.UsageError(
                "--export runs nothing. It takes --fold and the prompt's options."
            )
        prompt = load_prompt(model.get("prompt") or "paper", model.get("k"), model.get("thinking"))
        manifest = export_benchmark(
            name,
            export,
            fold=1 if fold is None else fold,
            prompt=prompt,
            scorer=scorer,
            download=download,
        )
        if as_json:
            print_json(manifest)
        sizes = (f"{sizes['targets']:,} {split}" for split, sizes in manifest["splits"].items())
        note(f"Wrote {export}, with {', '.join(sizes)} targets.")
        return
    results = benchmark(
        name,
        runs,
        fold=fold,
        sample=sample,
        samples_per_target=samples_per_target,
        data=data,
        out=out,
        scorer=scorer,
        table=table,
        stage=progress,
        download=download,
        **model,
    )
    if as_json:
        print_json(results)
    else:
        _print(results)
    for text in results["notes"]:
        note(text)


def _print(results: BenchmarkResults) -> None:
    models, tops = results["models"], [f"Top-{k}" for k in KS]
    click.echo(f"{results['benchmark']}: {results['credit']}")
    click.echo(f"{results['questions']:,} questions. A hit has {results['matching']}.")
    print_table(
        ["model", *tops, "figures"],
        [(each["name"], *_cells(each["accuracy"]), each["kind"]) for each in models],
        "\nAccuracy in percent, with 95% intervals",
    )
    paired = [
        (each["name"], *_cells(each["minus_baseline"], "+"), f"{each['questions']:,}")
        for each in models
        if each["minus_baseline"]
    ]
    if paired:
        title = "\nLess the baseline's, on the same questions"
        print_table(["model", *tops, "questions"], paired, title)
    click.echo("\nSources")
    for each in models[1:]:
        click.echo(printable(f"- {each['name']}: {each['source']}"))
    click.echo("\nCaveats")
    for caveat in results["caveats"]:
        click.echo(f"- {caveat}")


def _cells(intervals: Mapping[str, Mapping[str, float]], sign: str = "") -> list[str]:
    def cell(interval: Mapping[str, float]) -> str:
        value, low, high = (f"{100 * interval[key]:{sign}.1f}" for key in ("value", "low", "high"))
        return f"{value} ({low} to {high})"

    return [cell(intervals[f"top_{k}"]) if f"top_{k}" in intervals else "" for k in KS]
