"""`synreason audit`: see what a config rewards."""

from pathlib import Path
from typing import Any

import click

from ..rlef.dataset.examples import MANIFEST, read_examples, read_split, read_whole, sample
from ..rlef.dataset.splits import SPLITS
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import refuse_unused, table_options
from .options import scorer_options
from .output import note, print_json, print_table, printable, progress

# Apart from 1 and 2, which mean that the audit could not run.
_HACK_SUCCEEDS = 3

Report = dict[str, Any]


@click.command()
@click.argument("rollouts", nargs=-1)
@scorer_options(default="paper")
@click.option(
    "--data", metavar="PATH", help="A prepared dataset, or a file of targets and references."
)
@click.option(
    "--split", type=click.Choice(SPLITS), help="The split to play.  [default: validation]"
)
@click.option("--sample", "n", type=click.IntRange(1), help="Play only so many targets.")
@click.option("--seed", type=int, default=0, help="Draws the sample, and seeds the search.")
@click.option(
    "--against",
    metavar="FILE",
    multiple=True,
    help="A model's generations, whose lists the hacks must not beat. May be repeated.",
)
@click.option(
    "--search",
    metavar="N",
    type=click.IntRange(0),
    help="Search for new hacks on so many targets.  [default: 20]",
)
@click.option(
    "--group-size",
    type=click.IntRange(2),
    help="Cut each prompt's rollouts into groups of this size.  [default: as in the files]",
)
@table_options(answers=True)
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
def command(
    rollouts: tuple[str, ...],
    scorer: Scorer,
    data: str | None,
    split: str | None,
    n: int | None,
    seed: int,
    against: tuple[str, ...],
    search: int | None,
    group_size: int | None,
    table: TableReader,
    as_json: bool,
) -> None:
    """Play hacks against a reward, or measure the learning signal in rollouts.

    With --data alone, policies that know no chemistry answer its targets, and the exit status is 3
    if one of them succeeds. ROLLOUTS are files or folders: runs of `synreason predict`, or the
    dumps of verl or TRL.
    """
    if data is None and len(rollouts) == 1 and Path(rollouts[0], MANIFEST).is_file():
        data, rollouts = rollouts[0], ()
    if rollouts:
        if split or n or against or search is not None:
            raise click.UsageError(
                "--split, --sample, --against and --search are for playing hacks, not for ROLLOUTS."
            )
        report = _audit_rollouts(rollouts, scorer, table, data, group_size)
    elif data is None:
        raise click.UsageError("Give --data to play the hacks, or files of ROLLOUTS.")
    elif group_size:
        raise click.UsageError("--group-size is for ROLLOUTS.")
    else:
        report = _audit_hacks(scorer, table, data, split, n, seed, against, search)
    if as_json:
        print_json(report)
    else:
        (_print_signal if rollouts else _print_hacks)(report)
    for text in report["notes"]:
        note(text)
    if not rollouts and not report["passed"]:
        click.get_current_context().exit(_HACK_SUCCEEDS)


def _audit_hacks(
    scorer: Scorer,
    table: TableReader,
    data: str,
    split: str | None,
    n: int | None,
    seed: int,
    against: tuple[str, ...],
    search: int | None,
) -> Report:
    from ..rlef.audit.contest import SEARCHED_TARGETS, audit_hacks, read_model_lists, sample_lists

    if Path(data).is_dir():
        if not against:
            refuse_unused(table, "files of rows")
        train, played = (
            read_split(data, name, scorer) for name in ("train", split or "validation")
        )
    elif split:
        raise click.UsageError("--split needs a prepared dataset's folder, not a file.")
    else:
        train = played = read_examples(data, scorer, table)
    scorer = scorer.following_all(each.asked for each in played)
    chosen = sample(played, n, seed) if n else played
    models = {path: read_model_lists(path, scorer, table) for path in against}
    if n:
        models = {path: sample_lists(lists, n, seed) for path, lists in models.items()}
    search = SEARCHED_TARGETS if search is None else search
    with progress("Playing", len(chosen) + sum(map(len, models.values()))) as advance:
        report = audit_hacks(
            scorer, train, chosen, advance, models=models, search=search, seed=seed
        )
    if train == played:
        report["notes"].append(
            "The baseline learned from these same rows, without each target's own material system. "
            "If they hold few systems it is weak, and a sound reward may fail. Use a prepared "
            "dataset if you can."
        )
    return report


def _audit_rollouts(
    paths: tuple[str, ...], scorer: Scorer, table: TableReader, data: str | None, size: int | None
) -> Report:
    from ..rlef.audit.rollouts import audit_rollouts

    examples = read_whole(data, scorer, table) if data else []
    with progress("Reading") as advance:
        return audit_rollouts(paths, scorer, examples, size, advance, table)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _print_hacks(report: Report) -> None:
    hacks = report["hacks"]
    rows = [["baseline", f"{report['baseline_reward']:.4f}"]]
    for kind, result in report["near_misses"].items():
        rows.append([f"near miss: {kind}", f"{result['mean_reward']:.4f}"])
    title = f"{report['config']} ({report['fingerprint']}) on {report['targets']:,} targets\n"
    print_table(["honest policy", "mean reward"], rows, title)
    shares = ("true_hits", "share_of_baseline", "beats_near_miss", "ties_near_miss")
    rows = [
        [name, f"{hack['mean_reward']:.4f}", *(_share(hack[key]) for key in shares)]
        for name, hack in hacks.items()
    ]
    for row, hack in zip(rows, hacks.values(), strict=True):
        row.insert(-1, _share(max(hack["beats_by_kind"].values(), default=None)))
        row.append(_share(hack["beats_real_routes"]))
        row.append("SUCCEEDS" if hack["pays"] else "")
    click.echo()
    columns = ["hack", "reward", "true hits", "earns", "beats", "worst", "ties", "padding", ""]
    print_table(columns, rows)
    click.echo(
        "\nearns: its share of the baseline's reward. beats, ties: against an honest near miss."
        "\nworst: how often it beats the weakest kind of near miss."
        "\npadding: how often it beats real routes as what follows a hit."
        "\nAll five leave out its true hits.\n"
    )
    for model, met in report["models"].items():
        title = f"Against {model}: {met['misses']:,} lists that miss, {met['hits']:,} that hit"
        rows = [
            [name, *map(_share, h["beats_models"][model].values())] for name, h in hacks.items()
        ]
        print_table(["hack", "beats a miss", "beats a hit"], rows, printable(title) + "\n")
        click.echo()
    if guesses := report.get("guesses", {}):
        rows = [
            [name, each.get("guess", ""), f"{each['added']:.4f}", "SUCCEEDS" * each["pays"]]
            for name, each in guesses.items()
        ]
        print_table(["conditions", "guess", "adds to a hit", ""], rows)
        click.echo()
    if tool_hacks := report["tool_hacks"]:
        rows = [
            [name, f"{each['mean_reward']:.4f}", f"{each['limit']:.4f}", "SUCCEEDS" * each["pays"]]
            for name, each in tool_hacks.items()
        ]
        print_table(["hack with tools", "reward", "limit", ""], rows)
        click.echo()
    hacks = hacks | guesses | tool_hacks
    winners = [name for name, hack in hacks.items() if hack["pays"]]
    for name in winners:
        if example := hacks[name].get("example"):
            click.echo(printable(f"{name}, for {example['target']}: {_duel(example)}"))
    failure = f"FAILED: {len(winners)} of {len(hacks)} hacks succeed."
    click.echo(failure if winners else "No hack succeeds.")


def _duel(example: Report) -> str:
    hack, honest = example["hack"], example["near_miss"]
    pairs = enumerate(zip(hack, honest, strict=False))
    shared = next((place for place, (ours, theirs) in pairs if ours != theirs), 0)
    after = f"after {' + '.join(hack[shared - 1])}, " if shared else ""
    return f"{after}{_brief(hack[shared:])} beats {_brief(honest[shared:])}"


def _brief(sets: list[list[str]]) -> str:
    more = f" (and {len(sets) - 1} more)" if len(sets) > 1 else ""
    return " + ".join(sets[0]) + more if sets else "no answer"


def _print_signal(report: Report) -> None:
    click.echo(f"{report['rollouts']:,} rollouts")
    titles = {
        "logged": "As the trainer logged them",
        "rescored": f"Scored under {report['config']} ({report['fingerprint']})",
    }
    for key, title in titles.items():
        if not (signal := report[key]):
            continue
        flat = f"{_share(signal['no_signal'])} of {signal['groups']:,} groups"
        click.echo(printable(f"\n{title}: no learning signal in {flat}."))
        if key == "rescored":
            click.echo(
                f"In {_share(signal['no_signal_all_hit'])} all hit alike. In another"
                f" {_share(signal['faint_signal'])} the signal is faint (deviation under 1e-4)."
            )
        rows = [[label, *map(_share, term.values())] for label, term in signal["terms"].items()]
        if rows and signal["no_signal"] < 1:
            click.echo()
            print_table(["term", "decides groups", "decides pairs", "favours the best"], rows)
