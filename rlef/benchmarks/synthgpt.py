"""SynthGPT: 10,544 targets, drawn at random into five folds."""

from collections.abc import Iterator, Sequence

from ...files.reading import read_rows
from ...files.text import read_json
from ...scoring.scorer import Scorer
from ..preparing.releases import Release, find_release
from .definition import Benchmark, Locate, Published, ReportedRecipe, Sets, github

_REPOSITORY = "jschrier/SynthGPT"
_URL = github(_REPOSITORY, "24f82b61bd181dc0d722551859e275b2a1cc5f6b")
_CHECKSUMS = (
    "18c87497f598856ab4d73f0ab5dfcf8b50a46358a70042f31d8e9691180f1f75",
    "9df633436b7074098cd070f44ca88337868396e7a4e2b37192654c236c215086",
    "d2fd830c5fcebfeb4c38aaea37d24ddad738af79e056dc8f61f83e9b89c48387",
    "428fc3a4cb7612e469c88eb18145fec5f23906986f810ccd20ece778a621d7fa",
    "410583dd73121f5b659869077271f073046b732bde49043593a28530e69dbcd8",
)
FOLDS = tuple(
    Release(
        f"synthgpt/random_cv{fold}.json",
        checksum,
        622_019,
        _URL,
        f"data/cross_validation/random_cv{fold}.json",
    )
    for fold, checksum in enumerate(_CHECKSUMS, start=1)
)
GPT4 = Release(
    "synthgpt/top5_random_cv1.json",
    "f2d3398a8782af61beedabc2c676c18afd2edd1bb57bf26bb0215ea154947b0a",
    1_011_309,
    _URL,
    "results/gpt-4/top5_random_cv1.json",
)
# The same as a generation file, which the tests and other benchmarks read. It is never fetched.
GPT4_ROWS = Release(
    "synthgpt-gpt4-fold1.jsonl",
    "6f5b7eee6fc22b2562b7ee7df71b37fc570c87dfe1c39394f57ca8546aad7c9c",
    1_173_779,
)


def _reports(fold: int, split: str, locate: Locate, scorer: Scorer) -> Iterator[ReportedRecipe]:
    for target, recipes in read_json(locate(FOLDS[fold - 1])).get(split, {}).items():
        yield from (ReportedRecipe(target, tuple(recipe)) for recipe in recipes)


def _strings(precursors: Sequence[str], scorer: Scorer) -> frozenset[str]:
    return frozenset(precursors) - {"O2", "H2O"}


def _gpt4(locate: Locate) -> list[Sets]:
    if path := find_release(GPT4_ROWS):
        return [row.values["predictions"] for row in read_rows(path, ["predictions"])]
    return [row["prediction"] for row in read_json(locate(GPT4))["results"]]


SYNTHGPT = Benchmark(
    name="synthgpt",
    credit="Kim, Jung and Schrier, JACS 146, 19654 (2024)",
    matching="the same strings, O2 and H2O aside, as any recipe of the target",
    spell=_strings,
    any_recipe=True,
    reports=_reports,
    folds=len(FOLDS),
    published=(
        Published("Elemwise", f"{_REPOSITORY}, results/", {1: 75.8, 5: 84.7}),
        Published(
            "GPT-3.5, fine-tuned",
            f"{_REPOSITORY}, results/gpt-3.5_finetune_rescore/",
            {1: 74.9, 5: 87.6},
        ),
        Published("GPT-4", f"{_REPOSITORY}, results/gpt-4_rescore/", {1: 61.9, 5: 71.3}),
        Published("GPT-4, fold 1", f"{_REPOSITORY}, {GPT4.source_path}", {5: 70.9}, _gpt4),
    ),
    caveats=(
        "The authors' Top-1 and Top-5 come from separate prompts. Their GPT figures are those of "
        "the *_rescore folders, where O2 and H2O are struck from the answers.",
        "The folds are random, so a test target's system is often in training. Each target is in "
        "the training split of four folds: judge a model trained on one fold with --fold.",
    ),
)
