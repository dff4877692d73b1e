"""From the sources' rows to each split's examples, with an account of every row.

A text-mined release is mended on the way, a laboratory's sheet is taken at its word, and a series
such as La1-xSrxMnO3 can be turned into its members.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from pathlib import Path
from typing import Any

from ...chemistry.charge import charge_fault
from ...chemistry.elements import HALOGENS
from ...chemistry.reagents import is_mistyped_reagent
from ...chemistry.sources import VOLATILE_ELEMENTS, foreign_elements
from ...errors import InputError
from ...files.row import Row
from ...files.text import excerpt
from ...notices import Notices, logger
from ...parsers.formulas.variables import (
    DASHES,
    TWO_LETTER_SYMBOLS,
    filled,
    read_values,
    split_values,
)
from ...parsers.limits import MAX_FORMULA_LENGTH
from ...scoring.config import Config
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.recipes import RawRecipe, read_recipes
from ...tables.rows import BadRows
from ..dataset.examples import Example
from ..dataset.merging import Drop, ReadRecipe, RecipeBook
from ..dataset.splits import SPLITS
from .options import PrepareOptions
from .splitting import Placement, choose_splits, decides_split

# A salt's anion leaves on firing, so a target need not show these.
_LEAVING = VOLATILE_ELEMENTS | HALOGENS | {"S"}
_SYMBOL = re.compile("[A-Z][a-z]?")
# As in La1-xSrxMnO3 and YBa2Cu3O7-δ.
_VARIABLE = re.compile(r"[\d(] ?[-+−–±] ?\d?[xyzδ](?![a-z]| ?H2O)")
_MOST_COLUMNS_NAMED = 30

# For the members of a series.
_MOST_MEMBERS = 100


class Selection:
    """`excluded` maps each system that is to be left out to the name of what holds it."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: PrepareOptions,
        excluded: Mapping[str, str],
        scorer: Scorer,
        table: TableReader,
    ) -> None:
        self._paths = paths
        self._book = RecipeBook(scorer.reader, options.keep_open_targets)
        # Source, row, target and precursors. A release's whole reactions are too large to keep.
        self._recipes: list[tuple[int, int, str, tuple[str, ...]]] = []
        self._drops: dict[int, Drop] = {}
        self._kept: set[int] = set()
        self._literature = Literature(self._book, scorer, options)
        self._losses = Notices("targets that are not read whole")
        self._doubts = Notices("doubtful rows")
        self.skipped = 0

        placements = self._read(table, options)
        if not placements:
            raise self._nothing_passed()
        bad_rows = BadRows(table.skip_bad_rows)
        self.settings = choose_splits(placements, options, bad_rows)
        bad_rows.report()
        self.skipped += bad_rows.count
        placed = [each for each in placements if each.split]
        # Only a split by system draws the test split, and there the systems go altogether.
        keeps_test = self.settings["split_by"] in ("column", "year")
        for each in placed:
            holders = sorted(excluded[system] for system in each.recipe.systems & excluded.keys())
            if holders and not (keeps_test and each.split == "test" and each.row):
                each.drop = Drop("excluded_system", f"its system is in {holders[0]}")
        self.splits = self._examples(placed)
        self._drops |= {each.number: each.drop for each in placements if each.drop}
        if not self._kept:
            raise self._nothing_passed()
        if options.expand_variables and not any(each.is_member for each in placements):
            logger.warning("No row states the values of its variables, so none was expanded.")

    @property
    def dropped(self) -> list[dict[str, Any]]:
        rows = []
        for number in sorted(self._drops.keys() - self._kept):
            source, row, target, precursors = self._recipes[number]
            place = {"file": self._paths[source].name, "row": row}
            written = {"target": target, "precursors": precursors}
            rows.append(place | written | vars(self._drops[number]))
        return rows

    def rows_by_source(self) -> Counter[int]:
        """The rows that were kept or dropped."""
        return Counter(self._recipes[number][0] for number in self._kept | self._drops.keys())

    def _read(self, table: TableReader, options: PrepareOptions) -> list[Placement]:
        placements, expand = [], options.expand_variables
        for source, path in enumerate(self._paths):
            bad_rows = BadRows(table.skip_bad_rows)
            recipes = read_recipes(path, table, bad_rows)
            for recipe in _naming_unread_columns(recipes, table, path, options):
                number = len(self._recipes)
                row = recipe.origin if isinstance(recipe.origin, Row) else None
                self._recipes.append((source, recipe.row, recipe.target, recipe.precursors))
                found = self._filtered(recipe)
                if isinstance(found, ReadRecipe):
                    placements.append(Placement(found, source, number, row))
                    continue
                series = members(recipe) if expand and found.reason == "unreadable_target" else ()
                passed = [
                    each for each in map(self._filtered, series) if isinstance(each, ReadRecipe)
                ]
                placements += [Placement(each, source, number, row, True) for each in passed]
                if not passed:
                    self._drops[number] = found
            self.skipped += bad_rows.count
        return placements

    def _filtered(self, recipe: RawRecipe) -> ReadRecipe | Drop:
        """A user's own table is taken at its word."""
        if recipe.is_unmeasured:
            return Drop("not_measured", "its outcome or yield is still blank")
        if isinstance(recipe.origin, Row):
            return self._book.read(recipe)
        return self._literature.read(recipe)

    def _examples(self, placed: Sequence[Placement]) -> dict[str, list[Example]]:
        plain = [each for each in placed if not each.is_member and not each.drop]
        splits = self._entered(plain)
        held_out = {s for each in plain if each.split != "train" for s in each.recipe.systems}
        series = [each for each in placed if each.is_member and not each.drop]
        for each in series:
            if each.split != "train" or each.recipe.systems & held_out:
                each.drop = Drop("held_out_series", "series are for training, and it is held out")
        # The other splits were taken first, so not even their spellings depend on the series.
        if added := [each for each in series if not each.drop]:
            splits["train"] = self._entered(added, also=plain)["train"]
        trained = {example.system for example in splits["train"]}
        shared = trained & {example.system for example in splits["test"]}
        if shared and self.settings["split_by"] != "random":
            logger.warning("Material systems in both train and test: %s.", f"{len(shared):,}")
        return splits

    def _entered(
        self, placements: Sequence[Placement], also: Sequence[Placement] = ()
    ) -> dict[str, list[Example]]:
        """Add `placements` to the book, which holds `also`, and split all that it then holds."""
        for each in placements:
            self._book.enter(each.recipe)
            self._kept.add(each.number)
            # Nobody can mend a release's rows.
            if each.row:
                self._say_doubts(each.recipe, each.row)
        split_of = {each.recipe.spelling: each.split for each in (*also, *placements)}
        examples = self._book.examples()
        return {
            name: [each for each in examples if split_of[each.target] == name] for name in SPLITS
        }

    def _say_doubts(self, recipe: ReadRecipe, row: Row) -> None:
        if losses := recipe.reading.losses:
            self._losses.say(f"The target {recipe.text}: {'; '.join(losses)}.")
        if typo := _typo_in(recipe):
            self._doubts.say(f"{row.place}: kept, though {typo.detail}.")
        if hidden := _hidden_element_in(recipe):
            advice = "If that is a dopant, write it as in Y2O3:Eu"
            self._doubts.say(f"{row.place}: kept, though {hidden.detail}. {advice}.")

    def _nothing_passed(self) -> InputError:
        first = ["; row {row} of {file}: {detail}".format(**each) for each in self.dropped[:1]]
        return InputError("".join(["no recipe passed the filter", *first]))


class Literature:
    """Reads a release's recipes, whose dopants stand beside the target and which hold typos."""

    def __init__(self, book: RecipeBook, scorer: Scorer, options: PrepareOptions) -> None:
        self._book, self._keep_typos = book, options.keep_typos
        # Two fifths of a release hold a variable, which our own normalizers are slow to refuse.
        is_usual = scorer.config.normalizers == Config().normalizers
        self._refuses_variables = is_usual and not options.keep_open_targets

    def read(self, recipe: RawRecipe) -> ReadRecipe | Drop:
        """As the book does, but with the dopants in the target, and only what can be answered."""
        if self._refuses_variables and _VARIABLE.search(recipe.target, 0, MAX_FORMULA_LENGTH):
            cause = f"can't read {excerpt(recipe.target)}: it has a variable amount"
            return Drop("unreadable_target", cause)
        found = self._book.read(recipe)
        if isinstance(found, ReadRecipe) and (
            dopants := _unwritten_dopants(found, recipe.additives)
        ):
            mark = "," if found.reading.doped else ":"
            target = found.spelling + mark + ",".join(dopants)
            found = self._book.read(replace(recipe, target=target))
        if isinstance(found, Drop):
            return found
        return (None if self._keep_typos else _typo_in(found)) or _hidden_element_in(found) or found


def _typo_in(recipe: ReadRecipe) -> Drop | None:
    typo = next(filter(is_mistyped_reagent, recipe.precursors), None)
    return Drop("mistyped_precursor", charge_fault(typo)) if typo else None


def _hidden_element_in(recipe: ReadRecipe) -> Drop | None:
    if hidden := foreign_elements(recipe.precursors, recipe.reading.material, _LEAVING):
        return Drop("hidden_element", f"the target {recipe.text} doesn't show {', '.join(hidden)}")
    return None


def _unwritten_dopants(recipe: ReadRecipe, additives: tuple[str, ...]) -> list[str]:
    """The additives' elements that the target lacks and a precursor brings.

    Without a source, the recipe is one for the host. Of a compound, the anion is no dopant.
    """
    if not additives:
        return []
    shown = recipe.reading.left_out_elements.union(recipe.reading.formula.elements)
    brought = {symbol for each in recipe.precursors for symbol in each.elements} - shown
    named = (
        symbol
        for symbols in map(_SYMBOL.findall, additives)
        for symbol in symbols
        if len(symbols) == 1 or symbol not in _LEAVING
    )
    return [symbol for symbol in dict.fromkeys(named) if symbol in brought]


def _naming_unread_columns(
    recipes: Iterable[RawRecipe], table: TableReader, path: Path, options: PrepareOptions
) -> Iterator[RawRecipe]:
    unread: dict[str, None] = {}
    seen: set[tuple[str, ...]] = set()
    for recipe in recipes:
        yield recipe
        if isinstance(row := recipe.origin, Row) and (header := tuple(row.values)) not in seen:
            seen.add(header)
            keys = (key for key in row.values if not table.looks_at(key, recipe.target))
            keys = (key for key in keys if key and key != "doi")
            unread |= dict.fromkeys(key for key in keys if not decides_split(options, key))
    if unread:
        names = ", ".join(map(excerpt, [*unread][:_MOST_COLUMNS_NAMED]))
        logger.warning("Columns of %s that are ignored: %s.", path.name, names)


def members(recipe: RawRecipe) -> Iterator[RawRecipe]:
    """The recipe once for each stated value.

    A member that lacks an element of the series, as at x = 0, is left out: the row's precursors
    were not its own.
    """
    if len(recipe.target) > MAX_FORMULA_LENGTH:
        return
    text, values = split_values(recipe.target.translate(DASHES))
    origin = recipe.origin
    if isinstance(origin, Row):
        values |= {name: read_values(str(origin.get(name))) for name in "xyz" if name in origin}
    elif origin:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            text, values = _as_mined(text, origin)
    values = {name: listed for name, listed in values.items() if listed and name in text}
    for chosen in islice(product(*values.values()), _MOST_MEMBERS):
        with suppress(ArithmeticError):
            target = filled(text, dict(zip(values, chosen, strict=True))) if values else text
            if target != recipe.target:
                yield replace(recipe, target=target)


def _as_mined(text: str, reaction: Mapping[str, Any]) -> tuple[str, dict[str, list[Fraction]]]:
    """The text with this reaction's element for each placeholder, and the paper's values."""
    if elements := reaction["reaction"].get("element_substitution"):
        names = sorted(map(re.escape, elements), key=len, reverse=True)
        text = re.sub(
            "|".join([TWO_LETTER_SYMBOLS, *names]), lambda m: elements.get(m[0], m[0]), text
        )
    return text, {
        name: [Fraction(str(value)) for value in dict.fromkeys(stated["values"])]
        for name, stated in reaction["target"]["amounts_vars"].items()
        if len(name) == 1 and name.isalpha()
    }
