"""`synreason study`: many models and training runs, compared in one report."""

from pathlib import Path

import click

from ..errors import SynreasonError
from ..files.text import read_text
from ..rlef.evaluation.tables import headline
from ..rlef.study.folder import StudyFolder
from ..rlef.study.plan import Study, load_study, study_file
from ..rlef.study.report import arms_table, comparisons_table, write_study_report
from ..rlef.study.running import run_study
from .data import download
from .output import note, print_table, printable, stage

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("study")
@click.argument("source", metavar="NAME")
@click.option("--out", type=_FOLDER, help="The study's folder. Unfinished arms in it are resumed.")
@click.option(
    "--data", type=_FOLDER, help="A prepared dataset.  [default: prepare one in OUT/data]"
)
@click.option("--arm", "names", multiple=True, metavar="NAME", help="Run only this; repeatable.")
@click.option("--report", "only_report", is_flag=True, help="Run nothing, and write the report.")
@click.option("--rehearse", is_flag=True, help="Try every arm on a tiny model, on the CPU.")
@click.option("--show", is_flag=True, help="Print the study's file, to copy and change.")
@click.option("--dry-run", is_flag=True, help="List the arms, and stop.")
def command(
    source: str,
    out: Path | None,
    data: Path | None,
    names: tuple[str, ...],
    only_report: bool,
    rehearse: bool,
    show: bool,
    dry_run: bool,
) -> None:
    """Train, export and ask each of a study's arms, and compare them with the baseline.

    NAME is a TOML, YAML or JSON file, or a shipped study: cpu, or paper, which needs GPUs.
    """
    if show:
        click.echo(printable(read_text(study_file(source))), nl=False)
        return
    study = load_study(source)
    if dry_run:
        _print_arms(study, names, StudyFolder(out) if out else None)
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")
    if only_report and names:
        raise click.UsageError("--report runs no arm, so it takes no --arm.")
    folder, failures = StudyFolder(out), {}
    if not only_report:
        failures = run_study(
            study, folder, data, names, rehearse=rehearse, stage=stage, download=download
        )
    results = write_study_report(study, folder)
    click.echo(printable(headline(results["evaluation"])))
    for table in (arms_table(results), comparisons_table(results)):
        if table.rows:
            print_table(table.headers, table.rows, f"\n{table.title}")
    for warning in results["evaluation"]["notes"]:
        note(warning)
    if results["rehearsal"]:
        note("This is a rehearsal on a tiny model. Its figures say nothing of the real ones.")
    if waiting := [arm["name"] for arm in results["arms"] if arm["state"] != "finished"]:
        note(f"Not in the report yet: {', '.join(waiting)}.")
    note(f"The report is {out / folder.report.name}.")
    if failures:
        causes = "".join(f"\n{name}: {cause}" for name, cause in failures.items())
        raise SynreasonError(printable(f"{len(failures)} of the arms did not finish.{causes}"))


def _print_arms(study: Study, names: tuple[str, ...], folder: StudyFolder | None) -> None:
    rows = []
    for arm in map(study.arm, names or study.arms):
        record, parent = folder and folder.arm_record(arm), arm.waits_for
        rows.append(
            [
                arm.name,
                f"that of {parent.name}" if parent else arm.model or "built from scratch",
                Path(arm.settings.recipe or "").name,
                arm.prompt.k,
                "yes" if arm.prompt.thinking else "no",
                arm.settings.precision or "",
                (f"failed: {record.failure}" if record.failure else "finished")
                if record
                else "to do",
            ]
        )
    print_table(["arm", "model", "recipe", "K", "thinking", "precision", "state"], rows)
