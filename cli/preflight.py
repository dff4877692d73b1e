"""`synreason preflight`."""

import dataclasses
import json
from typing import Any

import click

from ..adapters.preflight import TRAINERS, Report, TrainerColumns, check_file, check_template
from ..adapters.templates import ChatFormat
from ..files.versions import PREFLIGHT_VERSION
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import table_options
from .options import scorer_options
from .output import print_json, printable

_MOST_SHOWN = 20


def _json_object(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError:
        raise click.BadParameter("""give JSON, such as '{"enable_thinking": false}'""") from None


@click.command("preflight")
@click.argument("files", nargs=-1, required=True)
@scorer_options()
@click.option(
    "--trainer",
    type=click.Choice(TRAINERS),
    help="Require this trainer's columns.  [default: any trainer's]",
)
@click.option("--model", metavar="NAME", help="Read this model's chat template, as adapters do.")
@click.option(
    "--chat-template-kwargs", metavar="JSON", callback=_json_object, help="The trainer's."
)
@table_options(answers=False, experiments=False)
@click.option("--prompt-column", metavar="NAME")
@click.option(
    "--data-source",
    "data_sources",
    multiple=True,
    metavar="NAME",
    help="In a file that mixes tasks, check only these rows.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every finding as JSON.")
def command(
    files: tuple[str, ...],
    scorer: Scorer,
    trainer: str | None,
    model: str | None,
    chat_template_kwargs: Any,
    table: TableReader,
    prompt_column: str | None,
    data_sources: tuple[str, ...],
    as_json: bool,
) -> None:
    """Check training files against the reward, before any GPU is held.

    The exit status is 1 if the reward would fail on any row. With --skip-bad-rows, such rows are
    listed and the status is 0, though a trainer would still meet them.
    """
    chat = ChatFormat.if_given(model, chat_template_kwargs)
    scorer, notes = check_template(scorer, chat, trainer) if chat else (scorer, [])
    columns = TrainerColumns(table.references, table.target, prompt_column)
    reports = {
        file: check_file(file, scorer, trainer, columns, data_sources, table.encoding)
        for file in files
    }
    passed = not any(report.problems for report in reports.values())
    if as_json:
        print_json(
            {
                "format_version": PREFLIGHT_VERSION,
                "passed": passed,
                "config": scorer.name,
                "fingerprint": scorer.fingerprint,
                "template_notes": notes,
                "files": [{"file": f, **dataclasses.asdict(r)} for f, r in reports.items()],
            }
        )
    else:
        click.echo(printable(f"Reward {scorer.name}, fingerprint {scorer.fingerprint}"))
        for note in notes:
            click.echo(printable(f"note: {note}"))
        for file, report in reports.items():
            click.echo(printable("\n".join(_describe(file, report))))
    if not passed and not table.skip_bad_rows:
        raise click.exceptions.Exit(1)


def _describe(file: str, report: Report) -> list[str]:
    lines = [f"error: {problem}" for problem in report.problems[:_MOST_SHOWN]]
    if len(report.problems) > _MOST_SHOWN:
        lines.append(f"... and {len(report.problems) - _MOST_SHOWN:,} more; --json lists them all")
    lines += [f"warning: {warning}" for warning in report.warnings]
    verdict = f"{len(report.problems):,} failed" if report.problems else "all passed"
    skipped = f"; {report.other_tasks:,} of other tasks left out" if report.other_tasks else ""
    return [*lines, f"{file}: {report.rows:,} rows checked, {verdict}{skipped}"]
