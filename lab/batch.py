"""Verifies every recipe in a file."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from functools import lru_cache
from typing import Any, Self

from ..chemistry.energetics import unknown_energy
from ..chemistry.formula import Formula
from ..chemistry.weighing import Batch, as_weighed
from ..errors import InputError
from ..files.row import Row
from ..files.row_writing import row_writer
from ..files.source import PathLike
from ..files.text import excerpt
from ..files.versions import VERIFICATION_VERSION
from ..notices import Notices
from ..tables.reader import TableReader
from ..tables.recipes import read_recipes
from ..tables.rows import BadRows, RowSource, name_of
from .verification import Verification, Verifier

_WOULD_CHANGE_MASSES = re.compile(
    r"(?:^|[^a-z])(?:purit|assay|excess|conc|molarit|flux|fuel|ratio|atmosphere|grams|batch_size)"
)


class _Watchful(TableReader):
    """Names the columns that a chemist would expect to change the masses."""

    @classmethod
    def like(cls, table: TableReader) -> Self:
        return cls(**{each.name: getattr(table, each.name) for each in fields(table) if each.init})

    def target_of(self, row: Row) -> str:
        if names := _unread(tuple(row.values)):
            self._notices.say(
                f"Not applied to the masses: the column {names}. Write a label beside its"
                " precursor, as in Li2CO3 (99%, 10% excess), or give an option."
            )
        return super().target_of(row)


@lru_cache(maxsize=16)
def _unread(keys: tuple[str, ...]) -> str:
    return ", ".join(excerpt(key) for key in keys if _WOULD_CHANGE_MASSES.search(key))


def verify_file(
    source: RowSource,
    verifier: Verifier,
    batch: Batch,
    table: TableReader,
    out: PathLike | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """The counts and the failures, for JSON. `out` gets every recipe's verdict and masses."""
    total, bad_rows = 0, BadRows(table.skip_bad_rows)
    doubts = Notices("notes on recipes")
    failures: list[dict[str, Any]] = []
    with_energy, unknown_energies = verifier.thermodynamics is not None, 0
    listed: set[Formula] = set()
    with row_writer(out) if out else nullcontext() as write:
        for recipe in read_recipes(source, _Watchful.like(table), bad_rows, findings=False):
            result = verifier.verify(recipe.target, recipe.precursors, batch)
            written = {"row": recipe.row, "target": recipe.target, "precursors": recipe.precursors}
            total += 1
            listed |= result.reagents.keys() & verifier.bench.named
            unknown_energies += bool(result.energy and result.energy.gap)
            if result.warning:
                doubts.say(f"Row {recipe.row}, {recipe.target}: {result.warning}.")
            if not result.passed:
                failures.append({**written, "faults": result.faults})
            if write:
                write(written | result_cells(result, with_energy))
            advance()
        if not total:
            raise InputError(f"{name_of(source)} holds no recipe")
        verifier.bench.refuse_unused(listed)
    by_check = Counter(name for failure in failures for name in failure["faults"])
    thermo = {"unknown_energy": unknown_energies} if with_energy else {}
    return {
        "format_version": VERIFICATION_VERSION,
        "recipes": total,
        "passed": total - len(failures),
        "skipped": bad_rows.count,
        "failed_by_check": {name: by_check[name] for name in verifier.names},
        "failures": failures,
        **thermo,
    }


def joined_faults(faults: dict[str, str]) -> str:
    return "; ".join(f"{name}: {reason}" for name, reason in faults.items())


def result_cells(result: Verification, with_energy: bool) -> dict[str, Any]:
    """Plain cells, which read well in a spreadsheet and have one type a column."""
    masses = (
        f"{as_weighed(each.grams)} g {each.formula}" + (f" ({each.note})" if each.note else "")
        for each in result.reactants
    )
    cells = {
        "passed": result.passed,
        "faults": joined_faults(result.faults),
        "equation": str(result.equation or ""),
        "masses": "; ".join(masses),
        "warning": result.warning or "",
    }
    if not with_energy:
        return cells
    energy = result.energy or unknown_energy("the recipe can't be read")
    return cells | {
        "thermodynamics": energy.verdict,
        "least_ev_per_atom": None if energy.gap else round(energy.least, 4),
        "onset_k": energy.onset_k,
        "from_hull": "; ".join(name for name, origin in energy.origins.items() if origin == "hull"),
    }
