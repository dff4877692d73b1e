"""`synreason data`: datasets of recipes."""

from pathlib import Path
from typing import Any, get_args

import click

from ..files.pinned import PinnedFile, download_pinned
from ..rlef.dataset.splits import SPLITS
from ..rlef.dataset.writing import DROPPED, Manifest
from ..rlef.preparing.options import SplitBy
from ..rlef.preparing.prepare import prepare
from ..rlef.prompts.prompt import load_prompt
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import refuse_unused, table_options
from .model_options import prompt_options
from .options import normalizer_options, scorer_options
from .output import note, print_json, print_table, progress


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
    type=click.Choice(get_args(SplitBy)),
    help="Keep each material system in one split, draw each target on its own, keep a table's "
    "own split, or hold out the latest years.  [default: column if there is one, otherwise system]",
)
@click.option("--seed", default=0, show_default=True, help="Another seed gives another split.")
@click.option(
    "--split-column",
    metavar="NAME",
    help="The column that holds each row's split, if it has no usual name such as split, "
    "train/test, set or fold.",
)
@click.option(
    "--year-column",
    metavar="NAME",
    help="The column that holds each row's year, if it has no usual name such as year or date.",
)
@click.option("--validation-from", type=int, metavar="YEAR", help="The first validation year.")
@click.option("--test-from", type=int, metavar="YEAR", help="The first test year.")
@click.option(
    "--exclude",
    multiple=True,
    metavar="NAME|FILE",
    help="Leave out the material systems that a benchmark, table or dataset tests on; repeatable.",
)
@click.option(
    "--expand-variables",
    is_flag=True,
    help="Add to training the targets such as La1-xSrxMnO3, for each stated value of x.",
)
@click.option("--keep-open-targets", is_flag=True, help="Keep targets such as YBa2Cu3O7-δ.")
@click.option("--keep-typos", is_flag=True, help="Keep the literature's typos, such as LiCO3.")
@click.option(
    "--precedents/--no-precedents",
    default=True,
    help="Write what the preset `precedent` needs into each row. It takes over half of the time.",
)
@prompt_options
@normalizer_options
@table_options(answers=False, target=True)
@click.option("--json", "as_json", is_flag=True, help="Print the manifest instead of tables.")
def prepare_command(
    out: Path,
    prompt_source: str | None,
    k: int | None,
    thinking: bool | None,
    shots: int | None,
    scorer: Scorer,
    table: TableReader,
    as_json: bool,
    **options: Any,
) -> None:
    """Filter, merge and split recipes, and write them for evaluation and for trainers."""
    prompt = load_prompt(prompt_source or "paper", k, thinking)
    options["shots"] = shots or 0
    manifest = prepare(
        out, None, prompt, download, scorer=scorer, table=table, stage=progress, **options
    )
    if as_json:
        print_json(manifest)
    else:
        _print_summary(manifest)
    is_drawn = manifest["options"]["split_by"] in ("system", "random")
    advice = " Add recipes, or try another --seed." if is_drawn else ""
    for split, sizes in manifest["splits"].items():
        if not sizes["targets"]:
            note(f"The {split} split is empty.{advice}")
    note(f"Wrote {out}. Each dropped row is in {out / DROPPED}, with its cause.")


@command.command("export")
@click.argument("rollouts", nargs=-1)
@click.option("--data", required=True, metavar="FOLDER", help="A prepared dataset.")
@click.option("--split", type=click.Choice(SPLITS), default="train", show_default=True)
@click.option("--out", required=True, metavar="FILE", help="The SFT data, as NAME.jsonl.")
@click.option(
    "--max-rank", type=click.IntRange(1), help="The worst rank that is a hit.  [default: 10]"
)
@prompt_options
@normalizer_options
@table_options(answers=True)
def export_command(
    rollouts: tuple[str, ...], out: str, prompt_source: str | None, **options: Any
) -> None:
    """Write SFT data: pairs of a prompt and a completion.

    The completions are the literature's sets, or the replies that hit in the files ROLLOUTS. The
    prompt is by default the one that they were made with, or the dataset's.
    """
    from ..rlef.preparing.rollouts import export_pairs

    if not rollouts:
        refuse_unused(options["table"], "ROLLOUTS")
    pairs = export_pairs(out=out, rollouts=rollouts or None, prompt=prompt_source, **options)
    note(f"{out}: {len(pairs):,} pairs, for {len({pair.target for pair in pairs}):,} targets.")


@command.command("filter")
@click.argument("rollouts", nargs=-1, required=True)
@click.option("--data", required=True, metavar="FOLDER", help="A prepared dataset.")
@click.option("--out", required=True, metavar="FOLDER", help="The new dataset's folder.")
@click.option("--at-least", type=float, metavar="RATE", help="The lowest pass rate to keep.")
@click.option("--at-most", type=float, metavar="RATE", help="The highest pass rate to keep.")
@scorer_options()
@table_options(answers=True)
@click.option("--json", "as_json", is_flag=True, help="Print the manifest instead of tables.")
def filter_command(out: str, as_json: bool, **options: Any) -> None:
    """Keep the training targets by how often the replies in the files ROLLOUTS hit.

    Without a bound, it keeps those that are sometimes hit and sometimes missed.
    """
    from ..rlef.preparing.rollouts import filter_by_pass_rate

    manifest = filter_by_pass_rate(out=out, **options)
    if as_json:
        print_json(manifest)
    else:
        _print_summary(manifest)
    note(f"Wrote {out}. Each dropped target is in {Path(out) / DROPPED}, with its pass rate.")


def download(release: PinnedFile) -> Path:
    """Fetch a release, showing progress."""
    note(f"Downloading {release.url}")
    with progress("bytes", release.size) as advance:
        return download_pinned(release, advance)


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
