"""`synreason train`: from data to a trained adapter and its report."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..files.settings import read_assignment
from .options import plugin_option
from .output import note, print_json, print_table, printable, stage

if TYPE_CHECKING:
    from ..rlef.training.recipe import TrainingRecipe
    from ..rlef.training.run_folder import RunFolder

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("source", metavar="RECIPE")
@click.option("--out", type=_FOLDER, help="The run's folder. An unfinished run in it is resumed.")
@click.option(
    "--data", type=_FOLDER, help="A prepared dataset.  [default: prepare one in OUT/data]"
)
@click.option("--model", metavar="NAME|FOLDER", help="The model to start from.")
@click.option(
    "--reward",
    metavar="PRESET|FILE",
    help="The reward to train on: a preset, which may be a plugin's, or a config file.",
)
@plugin_option
@click.option("--seed", type=int, help="Seeds the weights, the order of targets and the sampling.")
@click.option("--gpus", type=int, help="GPUs on each node.")
@click.option("--nodes", type=int, help="Nodes of a running Ray cluster (verl only).")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change any key of the recipe, such as grpo.steps=100. May be repeated.",
)
@click.option("--show", is_flag=True, help="Print the recipe's file, to copy and change.")
@click.option("--dry-run", is_flag=True, help="Print verl's command or TRL's settings, and stop.")
@click.option("--rehearse", is_flag=True, help="Try the recipe on a tiny model, on the CPU.")
@click.option("--overwrite", is_flag=True, help="Replace a finished or different run in OUT.")
def command(
    source: str,
    out: Path | None,
    data: Path | None,
    settings: tuple[str, ...],
    plugins: tuple[str, ...],
    show: bool,
    dry_run: bool,
    rehearse: bool,
    overwrite: bool,
    **shortcuts: Any,
) -> None:
    """Train a model by GRPO, and compare it with the starting model and the baseline.

    RECIPE is a training recipe: a TOML, YAML or JSON file, or the name of a shipped one. For a CPU:
    cpu-tiny, cpu-conditions and cpu-lm. For a GPU: paper, paper-plus and paper-trl.
    """
    from ..files.text import read_text
    from ..rlef.training.pipeline import recipe_for, train
    from ..rlef.training.recipe import recipe_file
    from ..rlef.training.rehearsal.settings import rehearsal_of
    from ..rlef.training.run_folder import RunFolder
    from .data import download

    if show:
        click.echo(printable(read_text(recipe_file(source))), nl=False)
        return
    overrides = {
        f"hardware.{key}" if key in ("gpus", "nodes") else key: value
        for key, value in shortcuts.items()
        if value is not None
    }
    overrides |= map(read_assignment, settings)
    run = RunFolder(out or "OUT")
    recipe = recipe_for(run, source, overrides, plugins, rehearse=rehearse)
    if dry_run:
        _print_plan(rehearsal_of(recipe) if rehearse else recipe, run, data or run.data)
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")
    if rehearse or not recipe.model or Path(recipe.model).is_dir():
        # With nothing to download, the libraries' bars would only break up ours.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    results = train(
        recipe, run, data, overwrite=overwrite, rehearse=rehearse, stage=stage, download=download
    )
    _print_results(results)
    model = out / run.final_model(recipe).name
    note(f"The report is {out / run.report.name}, and the model {model}.")


def _print_plan(recipe: "TrainingRecipe", run: "RunFolder", data: Path) -> None:
    from ..rlef.dataset.examples import read_split
    from ..rlef.training.trl_settings import grpo_arguments, lora_arguments
    from ..rlef.training.verl_grpo import verl_command

    if recipe.trainer == "verl":
        click.echo(printable(" \\\n  ".join(map(shlex.quote, verl_command(recipe, run)))))
        return
    targets = len(read_split(data, "train")) if data != run.data or data.exists() else 0
    arguments = grpo_arguments(recipe, run, targets)
    if recipe.grpo.steps is None and not targets:
        arguments["max_steps"] = None
        note("max_steps follows from the number of training targets: give --data to see it.")
    model = run.base_model(recipe)
    print_json({"model": model, "GRPOConfig": arguments, "LoraConfig": lora_arguments(recipe)})


def _print_results(results: dict[str, Any]) -> None:
    from ..rlef.evaluation import tables

    click.echo(printable(tables.headline(results)))
    for convention in tables.CONVENTION_TITLES:
        table = tables.accuracy_table(results, convention)
        print_table(table.headers, table.rows, f"\n{table.title}")
        if results["grpo_gain"]:
            gain = results["grpo_gain"][convention]["mrr"]
            text = "GRPO's gain in MRR: {value:+.3f} ({low:+.3f} to {high:+.3f})"
            click.echo(text.format(**gain))
    distinct = (f"{run['name']} {tables.number(run['distinct_sets'])}" for run in results["runs"])
    click.echo(f"\nDistinct sets of {results['k']}: {', '.join(distinct)}")
