"""`synreason data`: datasets of recipes."""

from pathlib import Path
from typing import Literal

import click

from ..core.scorer import Scorer
from ..core.table_reader import TableReader
from ..rlef.data.prepare import DROPPED, Manifest, PrepareOptions, prepare
from ..rlef.data.releases import Release, download_release
from ..rlef.prompts.prompt import load_prompt
from .columns import table_options
from .options import normalizer_options
from .output import note, print_json, print_table, progress
from .prompt_options import prompt_options


@click.group("data")
def command() -> None:
    """Make a dataset from published recipes or your own."""


@command.command("prepare")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The dataset's folder.",
)
@click.option(
    "--source",
    "sources",
    multiple=True,
    default=["solid-state"],
    show_default=True,
    metavar="NAME|FILE",
    help="solid-state, sol-gel, the path of another release, or a table of your own recipes "
    "(CSV, xlsx, JSON Lines). Repeat it to merge several.",
)
@click.option(
    "--split-by",
    type=click.Choice(["system", "random"]),
    default="system",
    show_default=True,
    help="Keep each material system on one side, or draw each target on its own.",
)
@click.option("--seed", default=0, show_default=True, help="Another seed gives another split.")
@prompt_options
@normalizer_options
@table_options(answers=False)
@click.option("--json", "as_json", is_flag=True, help="Print the manifest instead of tables.")
def prepare_command(
    out: Path,
    sources: tuple[str, ...],
    split_by: Literal["system", "random"],
    seed: int,
    prompt_source: str | None,
    k: int | None,
    thinking: bool | None,
    scorer: Scorer,
    table: TableReader,
    as_json: bool,
) -> None:
    """Filter, merge and split recipes, and write them for evaluation and for trainers."""
    options = PrepareOptions(sources=sources, split_by=split_by, seed=seed)
    prompt = load_prompt(prompt_source or "paper", k, thinking)
    manifest = prepare(out, options, prompt, download, scorer=scorer, table=table)
    if as_json:
        print_json(manifest)
    else:
        _print_summary(manifest)
    for split, sizes in manifest["splits"].items():
        if not sizes["targets"]:
            note(f"The {split} split is empty. Add recipes, or try another --seed.")
    note(f"Wrote {out}. Each dropped row is in {out / DROPPED}, with its cause.")


def download(release: Release) -> Path:
    """Fetch a release, showing progress."""
    note(f"Downloading {release.url}")
    with progress("bytes", release.size) as advance:
        return download_release(release, advance)


def _print_summary(manifest: Manifest) -> None:
    rows = {
        "read": manifest["rows_read"],
        **{f"dropped: {why.replace('_', ' ')}": n for why, n in manifest["dropped"].items() if n},
        "kept": manifest["rows_kept"],
    }
    print_table(["rows", "count"], [(name, f"{n:,}") for name, n in rows.items()])
    click.echo()
    splits = {**manifest["splits"], "total": manifest["total"]}
    print_table(
        ["split", *manifest["total"]],
        [(name, *(f"{n:,}" for n in sizes.values())) for name, sizes in splits.items()],
    )
