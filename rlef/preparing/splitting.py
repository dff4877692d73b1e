"""Which split each recipe goes to. A target is never in two."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar

from ...errors import InputError
from ...files.row import Row, column_key
from ...notices import logger
from ...tables.rows import BadRows
from ..dataset.merging import Drop, ReadRecipe
from ..dataset.splits import (
    SPLIT_COLUMNS,
    SPLITS,
    TRAIN_BELOW,
    VAGUE_COLUMNS,
    VALIDATION_BELOW,
    YEAR_COLUMNS,
    assign,
    split_column,
    split_of,
    year_column,
    year_of,
)
from .options import PrepareOptions

_Value = TypeVar("_Value")
_FindColumn = Callable[[Sequence[Row], str | None], str | None]


@dataclass(eq=False)
class Placement:
    """A recipe that passed the filter. It ends up in a split, dropped, or skipped as a bad row."""

    recipe: ReadRecipe
    # The source's place in the list of sources, and the recipe's among all that were read.
    source: int
    number: int
    # None for a release, which has no columns.
    row: Row | None
    # One of a series' members, which are for training alone and so decide no split.
    is_member: bool = False
    split: str | None = None
    drop: Drop | None = None


def choose_splits(
    placements: Sequence[Placement], options: PrepareOptions, bad_rows: BadRows
) -> dict[str, Any]:
    """Give each recipe its split, and return the settings that did so."""
    if options.split_by in (None, "column"):
        labels = _column_values(placements, split_column, options.split_column, split_of, bad_rows)
        if labels:
            _by_column(placements, labels, options.seed, bad_rows)
            return {"split_by": "column"}
        if options.split_by or options.split_column:
            raise InputError(f"no source has the column {options.split_column or 'split'!r}")
    elif column := split_column([each.row for each in placements if each.row], None):
        logger.warning("The column %r is ignored: the split is by %s.", column, options.split_by)
    if options.split_by == "year":
        years = _column_values(placements, year_column, options.year_column, year_of, bad_rows)
        if not years:
            raise InputError(
                f"no source has the column {options.year_column or 'year'!r}; name yours with"
                " --year-column. The text-mined releases give no years"
            )
        return {"split_by": "year", **_by_year(placements, years, options)}
    for each in placements:
        key = each.recipe.composition if options.split_by == "random" else each.recipe.system
        each.split = assign(key, options.seed)
    return {"split_by": options.split_by or "system"}


def decides_split(options: PrepareOptions, key: str) -> bool:
    """Whether the column may decide the split, which is then spoken of by itself."""
    named = [column_key(name) for name in (options.split_column, options.year_column) if name]
    years = YEAR_COLUMNS if options.split_by == "year" else ()
    return key in (*named, *SPLIT_COLUMNS, *VAGUE_COLUMNS, *years)


def _column_values(
    placements: Sequence[Placement],
    find: _FindColumn,
    named: str | None,
    read: Callable[[Row, str], _Value],
    bad_rows: BadRows,
) -> dict[Placement, _Value | None]:
    """What each row says, in the sources that have the column. None is for a bad row."""
    labels: dict[Placement, _Value | None] = {}
    for _, group in groupby(placements, lambda each: each.source):
        rows = {each: each.row for each in group if each.row}
        if column := find(list(rows.values()), named):
            for each, row in rows.items():
                try:
                    labels[each] = read(row, column)
                except InputError as error:
                    labels[each] = None
                    bad_rows(error)
    return labels


def _by_column(
    placements: Sequence[Placement],
    labels: dict[Placement, str | None],
    seed: int,
    bad_rows: BadRows,
) -> None:
    """Rows of other sources follow their target or system to its most held-out split."""
    labelled = [(each, split) for each, split in labels.items() if split and not each.is_member]
    holders: dict[str, Placement] = {}
    splits_of_system: defaultdict[str, list[str]] = defaultdict(list)
    for each, split in sorted(labelled, key=lambda pair: -SPLITS.index(pair[1])):
        holder = holders.setdefault(each.recipe.composition, each)
        if labels[holder] == split:
            each.split = split
            splits_of_system[each.recipe.system].append(split)
        elif each.row and holder.row:
            bad_rows(
                each.row.error(
                    f"{each.recipe.spelling} is in {split} here, and {holder.recipe.spelling} in"
                    f" {labels[holder]} at {holder.row.place}. A target is in one split: correct"
                    f" either, or give --skip-bad-rows to keep it in {labels[holder]}"
                )
            )
    unlabelled = [each for each in placements if each not in labels]
    for each in unlabelled:
        twin, system = holders.get(each.recipe.composition), each.recipe.system
        splits = splits_of_system.get(system) or [assign(system, seed)]
        each.split = twin.split if twin else splits[0]
    for each, label in labels.items():
        if each.is_member:
            each.split = label
    logger.warning(
        "The split is the source's own.%s",
        " Recipes of sources without one follow their system." if unlabelled else "",
    )


def _by_year(
    placements: Sequence[Placement], years: dict[Placement, int | None], options: PrepareOptions
) -> dict[str, int]:
    """A target goes by its first report. A source without years counts as earlier than all."""
    dated = {each: year for each in placements if (year := years.get(each, 0)) is not None}
    firsts: dict[str, int] = {}
    for each, year in dated.items():
        if not each.is_member:
            firsts[each.recipe.composition] = min(year, firsts.get(each.recipe.composition, year))
    validation_from, test_from = _first_years(list(firsts.values()), options)

    def split_of_year(year: int) -> str:
        return SPLITS[(year >= validation_from) + (year >= test_from)]

    for each, year in dated.items():
        first = split_of_year(year if each.is_member else firsts[each.recipe.composition])
        if first == split_of_year(year):
            each.split = first
        else:
            each.drop = Drop("reported_earlier", f"it is of {year}, and its target is in {first}")
    logger.warning(
        "Validation starts with %d, and test with %d.%s",
        validation_from,
        test_from,
        " Sources without years go to training." if len(years) < len(placements) else "",
    )
    return {"validation_from": validation_from, "test_from": test_from}


def _first_years(firsts: Sequence[int], options: PrepareOptions) -> tuple[int, int]:
    def nearest(years: Iterable[int], earlier: float) -> int | None:
        """The year that has about so many targets before it."""
        return min(years, key=lambda y: abs(sum(f < y for f in firsts) - earlier), default=None)

    later = sorted(set(firsts))[1:]
    # Where there are years enough, one is left for validation.
    after = options.validation_from or (later[0] if len(later) > 1 else 0)
    test_from = options.test_from or nearest(
        (year for year in later if year > after), VALIDATION_BELOW * len(firsts)
    )
    if test_from is None:
        raise InputError("no later year is left for the test split, so a split by year fails")
    earlier = sum(first < test_from for first in firsts) * TRAIN_BELOW / VALIDATION_BELOW
    before = (year for year in later if year < test_from)
    return options.validation_from or nearest(before, earlier) or test_from, test_from
