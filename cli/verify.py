"""`synreason verify`: the chemistry checks on one recipe, a file of them, or a model's answers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..chemistry.energetics import ReactionEnergy
from ..chemistry.weighing import Batch, as_weighed
from ..errors import InputError
from ..files.cells import read_set
from ..files.source import STANDARD_STREAM
from ..files.writing import refuse_overwriting, to_json
from ..lab.batch import joined_faults, verify_file
from ..lab.bench import read_bench
from ..lab.shortcuts import verify_one
from ..lab.triage import Assessor, Triage, holds_answers, triage_with
from ..lab.verification import Verification, Verifier, checks_of
from ..scoring.scorer import Scorer
from ..tables.reader import TableReader
from .columns import refuse_unused, table_options
from .options import Command, normalizer_options
from .output import note, print_json, print_table, printable, progress

_FAULTS_SHOWN = 50
_CELSIUS_ZERO_K = 273
_ORIGINS = {"exact": "Exact energies", "hull": "From the hull", "gas": "Gases"}


def _figures(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    figures = {}
    for name, _sign, figure in (pair.rpartition("=") for pair in pairs):
        if not name or name in figures:
            raise click.BadParameter(f"give each precursor once, as {option.metavar}")
        figures[name] = figure
    return figures


def _figure_option(flag: str, unit: str, text: str) -> Callable[[Command], Command]:
    metavar = f"PRECURSOR={unit}"
    return click.option(flag, multiple=True, metavar=metavar, callback=_figures, help=text)


@click.command()
@click.argument("subject", metavar="TARGET|FILE")
@click.argument("precursors", nargs=-1, metavar="[PRECURSOR]...")
@click.option("--grams", type=float, help="Product to make.  [default: 1]")
@click.option("--moles", type=float, help="Product to make, instead of --grams.")
@click.option(
    "--volatile",
    multiple=True,
    metavar="SYMBOLS",
    help="Elements besides C, H, N and O that may leave as gases, such as Cl,S.",
)
@_figure_option("--purity", "PERCENT", "Purity or concentration by mass, such as H3PO4=85.")
@_figure_option("--excess", "PERCENT", "Such as Li2CO3=10.")
@_figure_option("--ratio", "MOLES", "Of a fuel or a flux, for a mole of product; or as 1.5/metal.")
@click.option("--flux", multiple=True, metavar="FORMULA", help="A salt that only melts: NaCl.")
@click.option("--inert", is_flag=True, help="Fire without O2.")
@click.option("--thermo", is_flag=True, help="Add the check `thermodynamics`.")
@click.option(
    "--energies",
    multiple=True,
    metavar="NAME|FILE",
    help="Formation energies for --thermo; later ones win.  [default: materials_project]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    help="With FILE: write each set's verdicts, equation and masses, as .csv, .xlsx, .jsonl...",
)
@click.option("--html", metavar="FILE", help="For a model's answers: a page, best sets first.")
@click.option(
    "--data",
    metavar="FOLDER",
    help="For a model's answers: add each set's probability and nearest papers in this dataset.",
)
@normalizer_options
@table_options(answers=True, experiments=False)
def command(
    subject: str,
    precursors: tuple[str, ...],
    grams: float | None,
    moles: float | None,
    volatile: tuple[str, ...],
    purity: dict[str, str],
    excess: dict[str, str],
    ratio: dict[str, str],
    flux: tuple[str, ...],
    inert: bool,
    thermo: bool,
    energies: tuple[str, ...],
    as_json: bool,
    out: str | None,
    html: str | None,
    data: str | None,
    scorer: Scorer,
    table: TableReader,
) -> None:
    """Check a recipe's chemistry, and give its equation and masses.

    \b
      synreason verify LiCoO2 Li2CO3 Co3O4 --grams 5
      synreason verify LiFePO4 "Li2CO3 (5% excess)" FeC2O4.2H2O "H3PO4 (85%)" --inert
      synreason verify BaTiO3 BaCO3 TiO2 --thermo
      synreason verify recipes.xlsx --out checked.xlsx
      synreason verify replies.jsonl --data data --out sets.csv --html sets.html

    FILE has the column `target`, and either `precursors` or a model's `completion` or
    `predictions`. The exit status is 1 if a check fails.
    """
    symbols = " ".join(volatile).replace(",", " ").split()
    refuse_overwriting([each for each in energies if Path(each).suffix], [out, html])
    checks = checks_of(scorer, thermo, energies)
    try:
        fluxes = [entry for value in flux for entry in read_set(value)]
        bench = read_bench(scorer.reader, purity, excess, ratio, fluxes, inert=inert)
        batch, verifier = Batch(grams, moles), Verifier(scorer.reader, checks, symbols, bench)
    except InputError as error:
        raise click.UsageError(str(error)) from None
    if out and precursors:
        raise click.UsageError("--out is for a file of recipes. For one recipe, use --json.")
    if STANDARD_STREAM in (out, html):
        raise click.UsageError("Give --out and --html a file, or use --json.")
    if not precursors and subject != STANDARD_STREAM and not Path(subject).is_file():
        raise click.UsageError(
            f"{subject!r} is not a file. To check one recipe, give its target and its precursors."
        )
    if precursors and Path(subject).suffix[1:].isalpha() and Path(subject).is_file():
        raise click.UsageError("Give one file of recipes, or a target and its precursors.")
    refuse_overwriting([] if precursors else [subject], [out, html])
    has_answers, source = (False, subject) if precursors else holds_answers(subject, table)
    if (html or data) and not has_answers:
        raise click.UsageError("--html and --data are for a file of a model's answers.")
    if has_answers:
        baseline = _baseline(data, scorer) if data else None
        with progress("Checking") as advance:
            found = triage_with(verifier, batch, source, scorer, table, baseline, advance)
        _report_triage(found, out, html, as_json)
        click.get_current_context().exit(0 if all(each.result.passed for each in found.sets) else 1)
    if precursors:
        refuse_unused(table, "a file of recipes")
        # People write "BaCO3 + TiO2" and "BaCO3, TiO2", with quotes or without.
        words = [word.strip(",; ") for word in precursors if word != "+"]
        entries = [entry for word in words for entry in read_set(word)]
        result = verify_one(verifier, subject, [*entries], batch)
        results, passed = result.results(), result.passed
    else:
        with progress("Checking") as advance:
            results = verify_file(source, verifier, batch, table, out, advance)
        passed = not results["failures"]
    if as_json:
        print_json(results)
    elif precursors:
        _print_recipe(result)
    else:
        _print_file_results(results)
    click.get_current_context().exit(0 if passed else 1)


def _baseline(data: str, scorer: Scorer) -> Assessor:
    # Only here, since it loads NumPy.
    from ..rlef.baseline.suggesting import Baseline

    return Baseline.from_dataset(data, scorer)


def _report_triage(found: Triage, out: str | None, html: str | None, as_json: bool) -> None:
    if out:
        found.write(out)
    if html:
        found.write_page(html)
    if as_json:
        click.echo(to_json(found.results(), indent=2))
        return
    evidence = ["probability"] * found.has_evidence
    print_table(
        ["row", "target", "place", "precursors", "verdict", *evidence, "equation, or faults"],
        (
            [
                each.row,
                each.result.target,
                each.place or "",
                " + ".join(each.result.precursors),
                ("pass" if each.result.passed else "FAIL")
                + ", failed in your sheet" * bool(each.evidence and each.evidence.failed),
                *(f"{each.evidence.probability:.3f}" if each.evidence else "" for _ in evidence),
                joined_faults(each.result.faults) or each.result.equation or each.result.warning,
            ]
            for each in found.sets[:_FAULTS_SHOWN]
        ),
    )
    if len(found.sets) > _FAULTS_SHOWN:
        click.echo(f"... and {len(found.sets) - _FAULTS_SHOWN:,} more: see --out or --html.")
    summary = found.summary()
    click.echo()
    print_table(["check", "sets failed"], summary["failed_by_check"].items())
    click.echo(f"\n{summary['passed']:,} of {summary['sets']:,} sets pass every check.")
    if summary["unanswered"]:
        click.echo(f"Replies that list no set: {summary['unanswered']:,}.")
    if not (out or html) and any(each.result.warning for each in found.sets):
        note("Some sets have notes to read before weighing: see --out or --html.")


def _print_recipe(result: Verification) -> None:
    rows = [[name, "pass" if v.passed else "FAIL", v.reason] for name, v in result.checks.items()]
    for row in rows:
        if result.energy and result.energy.gap and row[2] == result.energy.reason:
            row[1:] = "unknown", result.energy.gap
    print_table(["check", "verdict", "reason"], rows)
    if product := result.product:
        click.echo(printable(f"\n{result.equation}\n"))
        amount = f"{product.grams:g} g ({as_weighed(1000 * product.moles)} mmol)"
        print_table(
            ["reactant", "g/mol", "mmol", "grams", ""],
            (
                [formula, f"{mass:.3f}", as_weighed(1000 * moles), as_weighed(grams), remark]
                for formula, mass, moles, grams, remark in result.reactants
            ),
            f"For {amount} of {result.target}:",
        )
        if not result.passed:
            note("Mend what failed before weighing: the masses are for the formulas as written.")
    if result.energy and result.energy.free_energy:
        _print_energy(result.energy, "" if result.equation else ", were its oxygen to leave as O2")
    if result.warning:
        note(f"Note: {result.warning}.")


def _print_energy(energy: ReactionEnergy, condition: str) -> None:
    rows = [[t, t - _CELSIUS_ZERO_K, f"{g:+.3f}"] for t, g in energy.free_energy.items()]
    print_table(["K", "°C", "eV/atom"], rows[::2], f"\nFree energy of the reaction{condition}:")
    if energy.onset_k is None:
        click.echo("\nOnset: none up to 2000 K.")
    else:
        celsius = 10 * round((energy.onset_k - _CELSIUS_ZERO_K) / 10)
        click.echo(
            printable(
                f"\nOnset: roughly {energy.onset_k} K ({celsius} °C)."
                " That is a floor: reactions are run far hotter."
            )
        )
    for origin, label in _ORIGINS.items():
        if names := [name for name, each in energy.origins.items() if each == origin]:
            click.echo(printable(f"{label}: {', '.join(names)}."))


def _print_file_results(results: dict[str, Any]) -> None:
    failures = results["failures"]
    if failures:
        print_table(
            ["row", "target", "precursors", "faults"],
            (
                [f["row"], f["target"], " + ".join(f["precursors"]), joined_faults(f["faults"])]
                for f in failures[:_FAULTS_SHOWN]
            ),
        )
        if len(failures) > _FAULTS_SHOWN:
            click.echo(f"... and {len(failures) - _FAULTS_SHOWN:,} more: see --out or --json.")
        click.echo()
        print_table(["check", "recipes failed"], results["failed_by_check"].items())
        click.echo()
    click.echo(f"{results['passed']:,} of {results['recipes']:,} recipes pass every check.")
    if unknown := results.get("unknown_energy"):
        click.echo(f"The free energy of {unknown:,} is unknown, which fails nothing.")
