"""Measures the chemistry checks on the solid-state recipes, and how often real answers tie.

    python benchmarks/chemistry.py [--data FOLDER] [--without-smact] [--show-rejected]

FOLDER (default: $SYNREASON_DATA_DIR) holds the solid-state release and synthgpt-gpt4-fold1.jsonl.
"""

import argparse
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import comb, gcd
from pathlib import Path

from synreason import Formula, FormulaError, FormulaReader, Scorer, normalize
from synreason.chemistry.charge import can_be_neutral
from synreason.chemistry.equation import Equation, Route, UnbalancedError, balance_fault, solve
from synreason.chemistry.formula import host_of
from synreason.chemistry.sources import for_the_host, foreign_elements, missing_elements
from synreason.cli.output import print_table
from synreason.errors import InputError
from synreason.files.reading import read_rows
from synreason.rlef.dataset.merging import ReadRecipe, RecipeBook
from synreason.rlef.dataset.releases import RELEASES
from synreason.rlef.preparing.options import PrepareOptions
from synreason.rlef.preparing.selecting import Literature
from synreason.tables.recipes import RawRecipe, read_recipes

# Textbook charges, written down apart from the data that the check uses.
CATIONS = {
    (1,): "Li Na K Rb Cs",
    (2,): "Be Mg Ca Sr Ba",
    (3,): "Al Ga In Sc Y La Pr Nd Sm Gd Tb Dy Ho Er Tm Yb Lu",
    (1, 3): "Tl",
    (2, 3): "Eu",
    (2, 4): "Sn Pb",
    (3, 4): "Ce",
    (3, 5): "Bi",
}
ANIONS = {1: "H F Cl Br I OH NO3 ClO4 CH3COO OC3H7", 2: "O S CO3 SO4 C2O4", 3: "N PO4"}
HYDRATE_FORMERS = {"Cl", "OH", "NO3", "CH3COO", "CO3", "SO4", "C2O4", "PO4"}
MIXED_VALENCE = ("Co3O4", "Pr6O11", "Tb4O7", "Pb3O4", "Fe3O4")


def salts(*, right: bool) -> Iterator[Formula]:
    """Each cation with each anion, 1 to 3 of one and 1 to 4 of the other, dry and hydrated."""
    cations = [(symbol, states) for states, text in CATIONS.items() for symbol in text.split()]
    anions = [(anion, charge) for charge, text in ANIONS.items() for anion in text.split()]
    for (cation, states), (anion, charge), a, b in product(cations, anions, (1, 2, 3), range(1, 5)):
        if gcd(a, b) == 1 and (Fraction(b * charge, a) in states) == right:
            yield normalize(f"{cation}{a}({anion}){b}")
            if anion in HYDRATE_FORMERS:
                yield normalize(f"{cation}{a}({anion}){b}·4H2O")


def precursor_uses(recipes: Iterable[RawRecipe]) -> Counter[Formula]:
    reader, uses = FormulaReader(), Counter[Formula]()
    for text, count in Counter(text for recipe in recipes for text in recipe.precursors).items():
        with suppress(FormulaError):
            uses[reader.read_mined(text)] += count
    return uses


def smact_validity(formula: Formula) -> bool:
    from smact.screening import smact_validity

    with warnings.catch_warnings(action="ignore"):
        return bool(smact_validity(formula.to_composition()))


def share(count: int, total: int) -> str:
    return f"{count / total:.2%} ({count:,} of {total:,})"


def measure_charge(uses: Counter[Formula], judges: Mapping[str, Callable[[Formula], bool]]) -> None:
    samples = {
        "real precursor uses rejected, typos included": (uses, False),
        "wrongly charged salts passed": (Counter(salts(right=False)), True),
        "rightly charged salts rejected": (Counter(salts(right=True)), False),
        "mixed-valence oxides passed": (Counter(map(normalize, MIXED_VALENCE)), True),
    }
    rows = [
        [label]
        + [
            share(sum(n for f, n in sample.items() if judge(f) == counted), sample.total())
            for judge in judges.values()
        ]
        for label, (sample, counted) in samples.items()
    ]
    print_table(["charge", *judges], rows)


def conserves_elements(equation: Equation) -> bool:
    net: dict[str, Fraction] = {}
    sides = ((equation.reactants, 1), ({equation.target: 1}, -1), (equation.by_products, -1))
    for side, sign in sides:
        for formula, moles in side.items():
            for symbol, amount in formula.elements.items():
                net[symbol] = net.get(symbol, Fraction()) + sign * moles * amount
    return not any(net.values())


def solved(precursors: list[Formula], target: Formula) -> Equation | None:
    try:
        return solve(precursors, target, Route())
    except UnbalancedError:
        return None


def measure_balance(recipes: Iterable[RawRecipe]) -> None:
    book = RecipeBook((scorer := Scorer()).reader)
    literature = Literature(book, scorer, PrepareOptions())
    for found in map(literature.read, recipes):
        if isinstance(found, ReadRecipe):
            book.enter(found)
    unique = [
        (host_of(target), for_the_host(map(normalize, reference), target))
        for example in book.examples()
        for target in [scorer.reader.read_target(example.target).material]
        for reference in example.references
    ]
    clean = [(target, used) for target, used in unique if not foreign_elements(used, target)]
    equations = [equation for target, used in clean if (equation := solved(used, target))]
    lacking = [
        (target, rest)
        for target, used in clean
        for rest in ([p for p in used if p != dropped] for dropped in used)
        if missing_elements(rest, target)
    ]
    counts = {
        "recipes without foreign elements": (len(clean), len(unique)),
        "of those, pass `balanced`": (sum(not balance_fault(p, t) for t, p in clean), len(clean)),
        "of those, get an exact equation": (len(equations), len(clean)),
        "equations that conserve every element": (
            sum(map(conserves_elements, equations)),
            len(equations),
        ),
        "sets less an element's only source that balance": (
            sum(solved(p, t) is not None or not balance_fault(p, t) for t, p in lacking),
            len(lacking),
        ),
    }
    print_table(["balance", "share"], [[label, share(*pair)] for label, pair in counts.items()])


def tied_pairs(groups: Iterable[list[float]]) -> str:
    tied = pairs = 0
    for rewards in groups:
        pairs += comb(len(rewards), 2)
        # Rounded, so that noise in the last bits doesn't pass for a signal.
        tied += sum(comb(n, 2) for n in Counter(round(r, 9) for r in rewards).values())
    return share(tied, pairs)


def measure_ties(path: Path) -> None:
    scorers = [Scorer("paper"), Scorer("shaped")]
    rows = []
    for row in read_rows(path, ["target", "references", "predictions"]):
        with suppress(InputError):  # a few targets and references are not definite substances
            scorers[1].check(row.sets("references"), row.text("target"))
            rows.append((row.sets("predictions"), row.sets("references"), row.text("target")))
    columns = []
    for scorer in scorers:
        answers = [scorer.score_sets(*row) for row in rows]
        singles = [[scorer.score_sets([one], *row[1:]) for one in row[0]] for row in rows]
        columns.append(
            [
                tied_pairs([[score.reward for score in answers]]),
                tied_pairs([[score.reward for score in answers if not score.rank]]),
                tied_pairs([score.reward for score in group] for group in singles),
                tied_pairs([s.reward for s in group if not s.rank] for group in singles),
            ]
        )
    labels = [
        f"two of GPT-4's {len(rows):,} answers",
        "  both misses",
        "two of its sets for one target, each as an answer",
        "  both misses",
    ]
    print_table(["pairs that tie", "paper", "shaped"], zip(labels, *columns, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("SYNREASON_DATA_DIR"))
    parser.add_argument("--without-smact", action="store_true", help="skip the slow comparison")
    parser.add_argument("--show-rejected", action="store_true", help="list the rejected formulas")
    options = parser.parse_args()
    if options.data is None:
        parser.error("give --data, or set SYNREASON_DATA_DIR")

    recipes = list(read_recipes(options.data / RELEASES["solid-state"].file_name))
    uses = precursor_uses(recipes)
    judges = {"synreason": can_be_neutral}
    if not options.without_smact:
        judges["smact_validity"] = smact_validity
    measure_charge(uses, judges)
    if options.show_rejected:
        print(", ".join(f"{f} ({n})" for f, n in uses.most_common() if not can_be_neutral(f)))
    print()
    measure_balance(recipes)
    print()
    measure_ties(options.data / "synthgpt-gpt4-fold1.jsonl")


if __name__ == "__main__":
    main()
