"""What can be said of a laboratory's sheet only once all of it is read."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ...files.row import Row
from ...files.text import excerpt
from ...notices import logger
from ...tables.reader import TableReader
from ...tables.recipes import RawRecipe

_MOST_NAMED = 30


def with_doubts(
    recipes: Iterable[RawRecipe], table: TableReader, path: Path, is_label: Callable[[str], bool]
) -> Iterator[tuple[RawRecipe, str | None]]:
    """Each recipe, and why its outcome is unclear if it is. Names the columns that go unread."""
    rows: list[tuple[RawRecipe, str | None]] = []
    unread: dict[str, None] = {}
    seen: set[tuple[str, ...]] = set()
    for recipe in recipes:
        if not isinstance(row := recipe.origin, Row):
            yield recipe, None
            continue
        rows.append((recipe, table.findings_of(row).doubt))
        if (header := tuple(row.values)) not in seen:
            seen.add(header)
            keys = (key for key in row.values if not table.looks_at(key, recipe.target))
            unread |= dict.fromkeys(k for k in keys if k and k != "doi" and not is_label(k))
    if unread:
        names = ", ".join(map(excerpt, [*unread][:_MOST_NAMED]))
        logger.warning("Columns of %s that are ignored: %s.", path.name, names)
    doubtful = sum(doubt is not None for _, doubt in rows)
    if doubtful and doubtful == len(rows):
        # Such a column means something else, and earlier releases read the table without it.
        logger.warning("No outcome in %s is known, so every row counts as a success.", path.name)
        rows = [(recipe, None) for recipe, _ in rows]
    elif doubtful:
        logger.warning("Rows of %s dropped for an unclear outcome: %d.", path.name, doubtful)
    yield from rows
