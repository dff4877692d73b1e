"""From the sources' rows to each split's examples, with an account of every row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.row import Row
from ...notices import Notices, logger
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.recipes import RawRecipe, read_recipes
from ...tables.rows import BadRows
from ..dataset.examples import Example
from ..dataset.splits import SPLITS
from .labels import is_label_column
from .merging import Drop, Entry, RecipeBook
from .mined import Literature, hidden_element_in, typo_in
from .options import PrepareOptions
from .sheets import with_doubts
from .sides import Candidate, choose_sides
from .variables import members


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
        self._book = RecipeBook(scorer, options.keep_open_targets)
        # Source, row, target and precursors. A release's whole reactions are too large to keep.
        self._recipes: list[tuple[int, int, str, tuple[str, ...]]] = []
        self._drops: dict[int, Drop] = {}
        self._kept: set[int] = set()
        self._literature = Literature(self._book, scorer, options)
        self._losses = Notices("targets that are not read whole")
        self._doubts = Notices("doubtful rows")
        self.skipped = 0

        candidates = self._read(table, options)
        if not candidates:
            raise self._nothing_passed()
        bad_rows = BadRows(table.skip_bad_rows)
        self.settings = choose_sides(candidates, options, bad_rows)
        bad_rows.report()
        self.skipped += bad_rows.count
        placed = [each for each in candidates if each.side]
        # Only a split by system draws the test split, and there the systems go altogether.
        keeps_test = self.settings["split_by"] in ("column", "year")
        for each in placed:
            holders = sorted(excluded[system] for system in each.entry.systems & excluded.keys())
            if holders and not (keeps_test and each.side == "test" and each.row):
                each.drop = Drop("excluded_system", f"its system is in {holders[0]}")
        self.splits = self._examples(placed)
        self._drops |= {each.number: each.drop for each in candidates if each.drop}
        if not self._kept:
            raise self._nothing_passed()
        if options.expand_variables and not any(each.is_member for each in candidates):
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

    def _read(self, table: TableReader, options: PrepareOptions) -> list[Candidate]:
        candidates, expand = [], options.expand_variables
        for source, path in enumerate(self._paths):
            bad_rows = BadRows(table.skip_bad_rows)
            recipes = read_recipes(path, table, bad_rows)
            for recipe, doubt in with_doubts(
                recipes, table, path, partial(is_label_column, options)
            ):
                number = len(self._recipes)
                row = recipe.origin if isinstance(recipe.origin, Row) else None
                self._recipes.append((source, recipe.row, recipe.target, recipe.precursors))
                found = Drop("unclear_outcome", doubt) if doubt else self._entry(recipe)
                if isinstance(found, Entry):
                    candidates.append(Candidate(found, source, number, row))
                    continue
                series = members(recipe) if expand and found.reason == "unreadable_target" else ()
                entries = [each for each in map(self._entry, series) if isinstance(each, Entry)]
                candidates += [Candidate(each, source, number, row, True) for each in entries]
                if not entries:
                    self._drops[number] = found
            self.skipped += bad_rows.count
        return candidates

    def _entry(self, recipe: RawRecipe) -> Entry | Drop:
        """A user's own table is taken at its word."""
        if isinstance(recipe.origin, Row):
            return self._book.read(recipe)
        return self._literature.read(recipe)

    def _examples(self, placed: Sequence[Candidate]) -> dict[str, list[Example]]:
        plain = [each for each in placed if not each.is_member and not each.drop]
        splits = self._entered(plain)
        held_out = {s for each in plain if each.side != "train" for s in each.entry.systems}
        series = [each for each in placed if each.is_member and not each.drop]
        for each in series:
            if each.side != "train" or each.entry.systems & held_out:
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
        self, candidates: Sequence[Candidate], also: Sequence[Candidate] = ()
    ) -> dict[str, list[Example]]:
        """Add `candidates` to the book, which holds `also`, and split all that it then holds."""
        for each in candidates:
            self._book.enter(each.entry)
            self._kept.add(each.number)
            # Nobody can mend a release's rows.
            if each.row:
                self._say_doubts(each.entry, each.row)
        sides = {each.entry.spelling: each.side for each in (*also, *candidates)}
        examples = self._book.examples()
        return {name: [each for each in examples if sides[each.target] == name] for name in SPLITS}

    def _say_doubts(self, entry: Entry, row: Row) -> None:
        if losses := entry.reading.losses:
            self._losses.say(f"The target {entry.text}: {'; '.join(losses)}.")
        if typo := typo_in(entry):
            self._doubts.say(f"{row.place}: kept, though {typo.detail}.")
        if hidden := hidden_element_in(entry):
            advice = "If that is a dopant, write it as in Y2O3:Eu"
            self._doubts.say(f"{row.place}: kept, though {hidden.detail}. {advice}.")

    def _nothing_passed(self) -> InputError:
        first = ["; row {row} of {file}: {detail}".format(**each) for each in self.dropped[:1]]
        return InputError("".join(["no recipe passed the filter", *first]))
