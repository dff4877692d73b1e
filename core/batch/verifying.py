"""Verifies every recipe in a file."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from ...chemistry.weighing import Batch, as_weighed
from ...errors import InputError
from ...files.row_writing import row_writer
from ...files.source import PathLike, source_name
from ...files.versions import VERIFICATION_VERSION
from ...files.writing import refuse_overwriting
from ..bad_rows import BadRows
from ..notices import Notices
from ..table_reader import TableReader
from ..verification import Verification, Verifier
from .recipes import read_recipes


def verify_file(
    path: PathLike,
    verifier: Verifier,
    batch: Batch,
    table: TableReader,
    out: PathLike | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """The counts and the failures, for JSON. `out` gets every recipe's verdict and masses."""
    refuse_overwriting([path], [out])
    total, bad_rows = 0, BadRows(table.skip_bad_rows)
    doubts = Notices("notes on targets")
    failures: list[dict[str, Any]] = []
    with row_writer(out) if out else nullcontext() as write:
        for recipe in read_recipes(path, table, bad_rows):
            result = verifier.verify(recipe.target, recipe.precursors, batch)
            written = {"row": recipe.row, "target": recipe.target, "precursors": recipe.precursors}
            total += 1
            if result.warning:
                doubts.say(f"Row {recipe.row}, {recipe.target}: {result.warning}.")
            if not result.passed:
                failures.append({**written, "faults": result.faults})
            if write:
                write(written | _cells(result))
            advance()
        if not total:
            raise InputError(f"{source_name(path)} holds no recipe")
    by_check = Counter(name for failure in failures for name in failure["faults"])
    return {
        "format_version": VERIFICATION_VERSION,
        "recipes": total,
        "passed": total - len(failures),
        "skipped": bad_rows.count,
        "failed_by_check": {name: by_check[name] for name in verifier.names},
        "failures": failures,
    }


def joined_faults(faults: dict[str, str]) -> str:
    return "; ".join(f"{name}: {reason}" for name, reason in faults.items())


def _cells(result: Verification) -> dict[str, Any]:
    """Plain cells, which read well in a spreadsheet and have one type a column."""
    masses = (
        f"{as_weighed(each.grams)} g {each.formula}" + (f" ({each.note})" if each.note else "")
        for each in result.reactants
    )
    return {
        "passed": result.passed,
        "faults": joined_faults(result.faults),
        "equation": str(result.equation or ""),
        "masses": "; ".join(masses),
        "warning": result.warning or "",
    }
