"""Prein et al.'s 1,000 recipes of 2015 to 2020, from systems unseen before."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...chemistry.formula import FormulaError
from ...files.reading import read_rows
from ...files.text import read_json
from ...parsers.formulas.targets import read_definite_target
from ...scoring.scorer import Scorer
from ...tables.recipes import read_recipes
from ..preparing.merging import RecipeBook
from ..preparing.releases import RELEASES, Release
from .definition import Benchmark, Locate, Published, ReportedRecipe, Sets, github, reduced_formulas
from .splits import read_example
from .years import latest_year

_REPOSITORY = "janik-j/LM-Dataset-Generation"
_URL = github(_REPOSITORY, "8b77187b73c975da27a24824a26e1b9aad9e5384")
_RESULTS = "results/results_precursor_json"
_LAST_TRAINING_YEAR = 2014

TEST = Release(
    "prein2025/test_reduced.csv",
    "09efed070bfbecd49240d3c1bbe2194ff8a02ce7a3c241a0f19acf63c6281501",
    1_783_946,
    _URL,
    "datasets/dataset_w_candidates_w_val_unique_systems_hard/test_reduced.csv",
)


def _reports(fold: int, split: str, locate: Locate, scorer: Scorer) -> list[ReportedRecipe]:
    if split == "train":
        return list(_earlier_recipes(locate, scorer))
    return _test(locate) if split == "test" else []


def _test(locate: Locate) -> list[ReportedRecipe]:
    return [
        ReportedRecipe(
            row.text("target_formula"), tuple(ast.literal_eval(row.text("precursor_formulas")))
        )
        for row in read_rows(locate(TEST), ["target_formula", "precursor_formulas"])
    ]


def _earlier_recipes(locate: Locate, scorer: Scorer) -> Iterator[ReportedRecipe]:
    """The release, in place of the authors' training file.

    Like theirs, it has no water, shows no dopants in its targets, and keeps the typos.
    """
    tested = (read_example(report.target, scorer) for report in _test(locate))
    systems = {example.system for example in tested if example}
    book = RecipeBook(scorer)
    for recipe in read_recipes(locate(RELEASES["solid-state"])):
        if (year := latest_year(recipe.doi)) and year <= _LAST_TRAINING_YEAR:
            with suppress(FormulaError):
                host = read_definite_target(recipe.target, scorer.normalize)
                book.add(replace(recipe, target=str(host)))
    for example in book.examples():
        if example.system not in systems:
            for reference, dois in zip(example.references, example.dois, strict=True):
                dry = tuple(str(scorer.reader.stored.read(text).anhydrous) for text in reference)
                yield from (ReportedRecipe(example.target, dry, doi) for doi in dois)


def _answers(release: Release, locate: Locate) -> list[Sets]:
    """The files skip one row, which the authors count as a miss."""
    rows = read_json(locate(release))
    given = {(row["target"], frozenset(row["ground_truth"])): row["response"] for row in rows}
    return [given.get((each.target, frozenset(each.precursors)), []) for each in _test(locate)]


def _model(name: str, key: str, figures: dict[int, float], size: int, checksum: str) -> Published:
    file = f"results_retrosynthesis_{key}_test_fewshot40_fixed_prec_len_False.json"
    release = Release(f"prein2025/{file}", checksum, size, _URL, f"{_RESULTS}/{file}")
    return Published(name, f"{_REPOSITORY}, {_RESULTS}/", figures, partial(_answers, release))


PREIN2025 = Benchmark(
    name="prein2025",
    credit="Prein et al., ACS Appl. Mater. Interfaces 17, 69221 (2025)",
    matching="the same strings of reduced formulas, row by row",
    spell=reduced_formulas,
    any_recipe=False,
    reports=_reports,
    published=(
        _model(
            "GPT-4.1",
            "openai_gpt-4.1",
            {1: 53.8, 5: 66.1, 10: 68.7},
            2_416_308,
            "eb1dbeb3cc511d398ef59a4f69af41d43b3dc2d4961a35983dd2dd7754ec2ec9",
        ),
        _model(
            "Llama 4 Maverick",
            "meta-llama_llama-4-maverick",
            {1: 53.1, 5: 64.2, 10: 69.3},
            2_286_717,
            "6b1206a81f4c8ef53bb5771a646c627ad9043c0511bcf9b757ceed658a357d5d",
        ),
    ),
    caveats=(
        "The authors' training file could not be had. The training split is our own dataset, "
        f"Kononova et al.'s recipes, from papers whose DOI dates them to {_LAST_TRAINING_YEAR} or "
        "before, without the test systems and without hydrate water.",
        "The language models saw 40 examples in their prompts. The paper has further models, and "
        "ensembles of them, which are not shown.",
    ),
)
