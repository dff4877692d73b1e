"""`synreason verify`: the chemistry checks on one recipe, or on a file of them."""

import math
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from ..chemistry.elements import SYMBOLS
from ..chemistry.weighing import molar_mass, portions
from ..core.scorer import Scorer
from ..core.verification import READABLE, Verification, Verifier
from ..errors import InputError
from ..files.cells import read_set
from ..files.row_writing import row_writer
from ..files.source import STANDARD_STREAM
from ..files.versions import FORMAT_VERSION
from ..files.writing import refuse_overwriting
from ..rlef.data.recipes import read_recipes
from .output import note, print_json, print_table, printable, progress

_FAULTS_SHOWN = 50
_LARGEST_BATCH = 1e12


def _amount(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= _LARGEST_BATCH:
        raise click.BadParameter(f"must be above 0 and at most {_LARGEST_BATCH:g}, not {value:g}")
    return value


def _symbols(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    symbols = [symbol for value in values for symbol in value.replace(",", " ").split()]
    if unknown := [symbol for symbol in symbols if symbol not in SYMBOLS]:
        raise click.BadParameter(f"{unknown[0]!r} is not an element symbol")
    return symbols


@click.command()
@click.argument("subject", metavar="TARGET|FILE")
@click.argument("precursors", nargs=-1, metavar="[PRECURSOR]...")
@click.option("--grams", type=float, callback=_amount, help="Product to make.  [default: 1]")
@click.option("--moles", type=float, callback=_amount, help="Product to make, instead of --grams.")
@click.option(
    "--volatile",
    multiple=True,
    callback=_symbols,
    metavar="SYMBOLS",
    help="Elements besides C, H, N and O that may leave as gases, such as Cl,S.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    help="With FILE: write each recipe's verdicts, equation and masses, as .csv, .xlsx, .jsonl...",
)
def command(
    subject: str,
    precursors: tuple[str, ...],
    grams: float | None,
    moles: float | None,
    volatile: list[str],
    as_json: bool,
    out: str | None,
) -> None:
    """Check a recipe's chemistry, and give its equation and masses.

    \b
      synreason verify LiCoO2 Li2CO3 Co3O4 --grams 5
      synreason verify recipes.xlsx --out checked.xlsx

    FILE has the columns `target` and `precursors`. The exit status is 1 if a check fails.
    """
    if grams and moles:
        raise click.UsageError("Give --grams or --moles, not both.")
    if out and precursors:
        raise click.UsageError("--out is for a file of recipes. For one recipe, use --json.")
    if out == STANDARD_STREAM:
        raise click.UsageError("Give --out a file, or use --json.")
    if not precursors and subject != STANDARD_STREAM and not Path(subject).is_file():
        raise click.UsageError(
            f"{subject!r} is not a file. To check one recipe, give its target and its precursors."
        )
    if precursors and Path(subject).suffix[1:].isalpha() and Path(subject).is_file():
        raise click.UsageError("Give one file of recipes, or a target and its precursors.")
    verifier = Verifier(Scorer().normalize, volatile)
    batch = {"moles": moles} if moles else {"grams": grams or 1.0}
    if precursors:
        # People write "BaCO3 + TiO2" and "BaCO3, TiO2", with quotes or without.
        words = [word.strip(",; ") for word in precursors if word != "+"]
        entries = [entry for word in words for entry in read_set(word)]
        passed = _verify_recipe(verifier, subject, entries, batch, as_json)
    else:
        passed = _verify_file(verifier, subject, batch, as_json, out)
    click.get_current_context().exit(0 if passed else 1)


def _weigh(result: Verification, batch: dict[str, float]) -> dict[str, Any]:
    """The equation, and the amounts of the product and the reactants."""
    if result.equation is None:
        return {"equation": None, "product": None, "reactants": []}
    mass = molar_mass(result.equation.target)
    moles = batch.get("moles") or batch["grams"] / mass
    return {
        "equation": str(result.equation),
        "product": {"molar_mass": mass, "moles": moles, "grams": moles * mass},
        "reactants": [portion._asdict() for portion in portions(result.equation, moles)],
    }


def _verify_recipe(
    verifier: Verifier, target: str, precursors: list[str], batch: dict[str, float], as_json: bool
) -> bool:
    result = verifier.verify(target, precursors)
    if READABLE in result.faults:
        raise InputError(result.faults[READABLE])
    checks = {name: verdict for name, verdict in result.verdicts.items() if name != READABLE}
    amounts = _weigh(result, batch)
    if as_json:
        recipe = {"target": target, "precursors": precursors, "passed": not result.faults}
        verdicts = {name: verdict._asdict() for name, verdict in checks.items()}
        print_json(
            {"format_version": FORMAT_VERSION, **recipe, "checks": verdicts, **amounts}
            | {"warning": result.warning}
        )
        return not result.faults

    rows = [[name, "pass" if v.passed else "FAIL", v.reason] for name, v in checks.items()]
    print_table(["check", "verdict", "reason"], rows)
    if product := amounts["product"]:
        click.echo(printable(f"\n{amounts['equation']}\n"))
        print_table(
            ["reactant", "g/mol", "mmol", "grams", ""],
            (
                [
                    r["formula"],
                    f"{r['molar_mass']:.3f}",
                    _figure(1000 * r["moles"]),
                    _figure(r["grams"]),
                    r["note"],
                ]
                for r in amounts["reactants"]
            ),
            f"For {product['grams']:g} g ({_figure(1000 * product['moles'])} mmol) of {target}:",
        )
        if result.faults:
            note("Mend what failed before weighing: the masses are for the formulas as written.")
    if result.warning:
        note(f"Note: {result.warning}.")
    return not result.faults


def _figure(value: float) -> str:
    """Four decimals, as an analytical balance shows, or more to keep three digits of a dopant."""
    return f"{value:.{max(4, 2 - math.floor(math.log10(value or 1)))}f}"


def _verify_file(
    verifier: Verifier, file: str, batch: dict[str, float], as_json: bool, out: str | None
) -> bool:
    refuse_overwriting([file], [out])
    total = 0
    failures: list[dict[str, Any]] = []
    with row_writer(out) if out else nullcontext() as write, progress("Checking") as advance:
        for recipe in read_recipes(file):
            result = verifier.verify(recipe.target, recipe.precursors)
            written = {"row": recipe.row, "target": recipe.target, "precursors": recipe.precursors}
            total += 1
            if result.faults:
                failures.append({**written, "faults": result.faults})
            if write:
                write(written | _record(result, batch))
            advance()
        if not total:
            raise InputError(f"{file} holds no recipe")

    by_check = Counter(name for failure in failures for name in failure["faults"])
    results = {
        "format_version": FORMAT_VERSION,
        "recipes": total,
        "passed": total - len(failures),
        "failed_by_check": {name: by_check[name] for name in verifier.names},
        "failures": failures,
    }
    if as_json:
        print_json(results)
    else:
        _print_file_results(results)
    return not failures


def _record(result: Verification, batch: dict[str, float]) -> dict[str, Any]:
    """Plain cells, which read well in a spreadsheet and have one type a column."""
    amounts = _weigh(result, batch)
    masses = (
        f"{_figure(r['grams'])} g {r['formula']}" + (f" ({r['note']})" if r["note"] else "")
        for r in amounts["reactants"]
    )
    return {
        "passed": not result.faults,
        "faults": _joined(result.faults),
        "equation": amounts["equation"] or "",
        "masses": "; ".join(masses),
        "warning": result.warning or "",
    }


def _joined(faults: dict[str, str]) -> str:
    return "; ".join(f"{name}: {reason}" for name, reason in faults.items())


def _print_file_results(results: dict[str, Any]) -> None:
    failures = results["failures"]
    if failures:
        print_table(
            ["row", "target", "precursors", "faults"],
            (
                [f["row"], f["target"], " + ".join(f["precursors"]), _joined(f["faults"])]
                for f in failures[:_FAULTS_SHOWN]
            ),
        )
        if len(failures) > _FAULTS_SHOWN:
            click.echo(f"... and {len(failures) - _FAULTS_SHOWN:,} more: see --out or --json.")
        click.echo()
        print_table(["check", "recipes failed"], results["failed_by_check"].items())
        click.echo()
    click.echo(f"{results['passed']:,} of {results['recipes']:,} recipes pass every check.")
