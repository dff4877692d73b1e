"""`synreason normalize`: how formulas are read."""

from typing import Any

import click

from ..chemistry.formula import FormulaError
from ..parsers.formula_reader import FormulaReader
from ..scoring.scorer import Scorer
from .options import normalizer_options
from .output import print_json, print_table


@click.command()
@click.argument("texts", metavar="FORMULA...", nargs=-1, required=True)
@normalizer_options
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def command(texts: tuple[str, ...], scorer: Scorer, as_json: bool) -> None:
    """Show how formulas or names are read. Exits with 1 if any is refused."""
    readings = [_read(scorer.reader, text) for text in texts]
    if as_json:
        print_json(readings)
    else:
        print_table(["text", "formula", "elements"], map(_table_row, readings))
    if any("error" in reading for reading in readings):
        raise SystemExit(1)


def _read(reader: FormulaReader, text: str) -> dict[str, Any]:
    try:
        formula = reader.read(text)
    except FormulaError as error:
        return {"text": text, "error": str(error)}
    return {
        "text": text,
        "formula": str(formula),
        "elements": {s: n if isinstance(n, int) else float(n) for s, n in formula.elements.items()},
        "unknown_water": formula.unknown_water,
    }


def _table_row(reading: dict[str, Any]) -> list[str]:
    if "error" in reading:
        return [reading["text"], "refused", reading["error"]]
    parts = [f"{symbol} {amount:g}" for symbol, amount in reading["elements"].items()]
    if reading["unknown_water"]:
        parts.append("and unknown water")
    return [reading["text"], reading["formula"], ", ".join(parts)]
