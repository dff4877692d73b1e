"""The public benchmarks: their pinned files, their conventions, and their published models.

To add one, fill in a `Benchmark` and list it in `BENCHMARKS`.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from ...chemistry.formula import FormulaError
from ...files.pinned import PinnedFile, find_pinned
from ...files.reading import read_rows
from ...files.text import read_json
from ...parsers.formula_reader import FormulaReader
from ...tables.recipes import read_recipes
from ..dataset.examples import Example, bare_example
from ..dataset.merging import RecipeBook
from ..dataset.releases import RELEASES

# Gives a pinned file's path, fetching the file if need be.
Locate = Callable[[PinnedFile], Path]
Sets = Sequence[Sequence[str]]
# A target, its precursors and a DOI or "", as the authors' files spell them.
_Report = tuple[str, tuple[str, ...], str]


@dataclass(frozen=True)
class Published:
    """A published model: its Top-K in percent, or where they can be fetched, its predictions."""

    name: str
    source: str
    figures: Mapping[int, float]
    # The sets for each of the questions of `fold`, in their order.
    predictions: Callable[[Locate], Sequence[Sets]] | None = None
    fold: int = 1


@dataclass(frozen=True)
class Benchmark:
    name: str
    credit: str
    # The authors' convention, in words and as a function: equal results of `spell` match.
    matching: str
    spell: Callable[[Sequence[str], FormulaReader], frozenset[str]]
    # Whether a question is a target, hit by any of its recipes, rather than one row.
    any_recipe: bool
    # The reports of a fold, counted from 1, and a split: train, validation or test.
    reports: Callable[[int, str, Locate, FormulaReader], Iterable[_Report]]
    published: tuple[Published, ...]
    caveats: tuple[str, ...]
    folds: int = 1


def read_example(target: str, reader: FormulaReader) -> Example | None:
    try:
        return bare_example(target, reader.stored)
    except FormulaError:
        return None


def _github(repository: str, commit: str) -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}"


def _reduced_formulas(precursors: Sequence[str], reader: FormulaReader) -> frozenset[str]:
    """Each as pymatgen reduces it, or as written if it can't be read."""
    return frozenset(_reduced(text, reader) for text in precursors)


@lru_cache(maxsize=8192)
def _reduced(text: str, reader: FormulaReader) -> str:
    try:
        formula = reader.read(text)
    except FormulaError:
        return text
    is_definite = formula.elements and not formula.unknown_water
    return str(formula.to_composition().reduced_formula) if is_definite else text


# SynthGPT: 10,544 targets, drawn at random into five folds.

_SYNTHGPT_REPO = "jschrier/SynthGPT"
_SYNTHGPT_URL = _github(_SYNTHGPT_REPO, "24f82b61bd181dc0d722551859e275b2a1cc5f6b")
_SYNTHGPT_CHECKSUMS = (
    "18c87497f598856ab4d73f0ab5dfcf8b50a46358a70042f31d8e9691180f1f75",
    "9df633436b7074098cd070f44ca88337868396e7a4e2b37192654c236c215086",
    "d2fd830c5fcebfeb4c38aaea37d24ddad738af79e056dc8f61f83e9b89c48387",
    "428fc3a4cb7612e469c88eb18145fec5f23906986f810ccd20ece778a621d7fa",
    "410583dd73121f5b659869077271f073046b732bde49043593a28530e69dbcd8",
)
_SYNTHGPT_FOLDS = tuple(
    PinnedFile(
        f"synthgpt/random_cv{fold}.json",
        checksum,
        622_019,
        _SYNTHGPT_URL,
        f"data/cross_validation/random_cv{fold}.json",
    )
    for fold, checksum in enumerate(_SYNTHGPT_CHECKSUMS, start=1)
)
_GPT4 = PinnedFile(
    "synthgpt/top5_random_cv1.json",
    "f2d3398a8782af61beedabc2c676c18afd2edd1bb57bf26bb0215ea154947b0a",
    1_011_309,
    _SYNTHGPT_URL,
    "results/gpt-4/top5_random_cv1.json",
)
# The same as a generation file, which the tests and other benchmarks read. It is never fetched.
GPT4_ROWS = PinnedFile(
    "synthgpt-gpt4-fold1.jsonl",
    "6f5b7eee6fc22b2562b7ee7df71b37fc570c87dfe1c39394f57ca8546aad7c9c",
    1_173_779,
    folder_url="",
)


def _synthgpt_reports(
    fold: int, split: str, locate: Locate, reader: FormulaReader
) -> Iterator[_Report]:
    for target, recipes in read_json(locate(_SYNTHGPT_FOLDS[fold - 1])).get(split, {}).items():
        yield from ((target, tuple(recipe), "") for recipe in recipes)


def _strings(precursors: Sequence[str], reader: FormulaReader) -> frozenset[str]:
    return frozenset(precursors) - {"O2", "H2O"}


def _gpt4_answers(locate: Locate) -> list[Sets]:
    if path := find_pinned(GPT4_ROWS):
        return [row.values["predictions"] for row in read_rows(path, ["predictions"])]
    return [row["prediction"] for row in read_json(locate(_GPT4))["results"]]


_SYNTHGPT = Benchmark(
    name="synthgpt",
    credit="Kim, Jung and Schrier, JACS 146, 19654 (2024)",
    matching="the same strings, O2 and H2O aside, as any recipe of the target",
    spell=_strings,
    any_recipe=True,
    reports=_synthgpt_reports,
    folds=len(_SYNTHGPT_FOLDS),
    published=(
        Published("Elemwise", f"{_SYNTHGPT_REPO}, results/", {1: 75.8, 5: 84.7}),
        Published(
            "GPT-3.5, fine-tuned",
            f"{_SYNTHGPT_REPO}, results/gpt-3.5_finetune_rescore/",
            {1: 74.9, 5: 87.6},
        ),
        Published("GPT-4", f"{_SYNTHGPT_REPO}, results/gpt-4_rescore/", {1: 61.9, 5: 71.3}),
        Published(
            "GPT-4, fold 1", f"{_SYNTHGPT_REPO}, {_GPT4.source_path}", {5: 70.9}, _gpt4_answers
        ),
    ),
    caveats=(
        "The authors' Top-1 and Top-5 come from separate prompts. Their GPT figures are those of "
        "the *_rescore folders, where O2 and H2O are struck from the answers.",
        "The folds are random, so a test target's system is often in training. Each target is in "
        "the training split of four folds: judge a model trained on one fold with --fold.",
    ),
)


# MSP-LLM's precursor task: 10,851 recipes, split at random.

_MSP_LLM_REPO = "HeewoongNoh/MSP-LLM-Official"
_MSP_LLM_URL = _github(_MSP_LLM_REPO, "54daf640176e55b1637e0d62451718862a3f2e35")


def _msp_llm_file(folder: str, name: str, size: int, checksum: str) -> PinnedFile:
    return PinnedFile(f"msp-llm/{name}", checksum, size, _MSP_LLM_URL, f"{folder}/{name}")


_MSP_LLM_SPLITS = {
    "train": _msp_llm_file(
        "data",
        "train_dataset_ver1.json",
        3_034_040,
        "0264f02fbd252b46345bfd624bdb238a5b7c7ac9d352f74a403a9f5865b6352c",
    ),
    "validation": _msp_llm_file(
        "data",
        "valid_dataset_ver1.json",
        367_864,
        "97d9de9579a7d402bb12ba6f26d702d760efe587a500c23c867d23f1f5895f67",
    ),
    "test": _msp_llm_file(
        "data",
        "test_dataset_ver1.json",
        385_271,
        "9c1a7104e8c99498897221aeba020e6a8be50e4f001c25e346c6853a0f1a14ee",
    ),
}
_QWEN = _msp_llm_file(
    "preds",
    "pp_qwen_ver1.jsonl",
    1_399_619,
    "54f4367a1ca42a5390a64c60358bd5a9164d9e590ea39d0d76a5b0241abe0a90",
)


def _msp_llm_reports(
    fold: int, split: str, locate: Locate, reader: FormulaReader
) -> Iterator[_Report]:
    for row in read_json(locate(_MSP_LLM_SPLITS[split])):
        yield row["target"][0], tuple(row["precursors"]), row["doi"]


def _qwen_answers(locate: Locate) -> list[Sets]:
    """A prediction is a material group and a set, each a Python list in a string."""
    rows = read_rows(locate(_QWEN), ["predictions"])
    return [[_listed(each[-1]) for each in row.values["predictions"] if each] for row in rows]


def _listed(text: str) -> list[str]:
    try:
        return [str(each) for each in ast.literal_eval(text)]
    except (SyntaxError, ValueError):
        return []


_MSP_LLM = Benchmark(
    name="msp-llm",
    credit=f"MSP-LLM's authors, {_MSP_LLM_REPO}",
    matching="the same reduced formulas, row by row",
    spell=_reduced_formulas,
    any_recipe=False,
    reports=_msp_llm_reports,
    published=(
        Published(
            "Qwen, fine-tuned",
            f"{_MSP_LLM_REPO}, {_QWEN.source_path}",
            {1: 71.0, 5: 90.5, 10: 94.1},
            _qwen_answers,
        ),
        Published(
            "Llama, fine-tuned",
            f"{_MSP_LLM_REPO}, preds/pp_llama_ver1.jsonl",
            {1: 70.7, 5: 91.7, 10: 95.0},
        ),
    ),
    caveats=(
        "The split is random, so a test target's system is often in training. A test target that "
        "is itself in training has another recipe there, which the baseline makes no use of.",
    ),
)


# Prein et al.: 1,000 recipes of 2015 to 2020, from systems unseen before.

_PREIN_REPO = "janik-j/LM-Dataset-Generation"
_PREIN_URL = _github(_PREIN_REPO, "8b77187b73c975da27a24824a26e1b9aad9e5384")
_PREIN_RESULTS = "results/results_precursor_json"
_PREIN_TEST = PinnedFile(
    "prein2025/test_reduced.csv",
    "09efed070bfbecd49240d3c1bbe2194ff8a02ce7a3c241a0f19acf63c6281501",
    1_783_946,
    _PREIN_URL,
    "datasets/dataset_w_candidates_w_val_unique_systems_hard/test_reduced.csv",
)
_LAST_TRAINING_YEAR = 2014
# Each publisher's pattern, and what to add to the number in it. Two digits wrap at 1950.
_DOI_YEARS = (
    (r"10\.1016/j\.[a-z]+\.(\d{4})\.", 0),
    (r"10\.1111/j\.\d{4}-\d{3}[\dx]\.(\d{4})\.", 0),
    (r"10\.1002/[a-z]+\.(20[012]\d)\d{5}$", 0),
    (r"10\.1016/s?\d{4}-\d{3}[\dx]\((\d\d)\)", 2000),
    (r"10\.(?:1007|1038)/s\d{5}-0(\d\d)-", 2000),
    (r"10\.1149/2\.\d{3}(\d\d)\d\d[a-z]+$", 2000),
    (r"10\.1149/2\.\d{3}(\d)\d\d[a-z]+$", 2010),
    (r"10\.1039/b(\d)\d{5}[a-z]$", 2000),
    (r"10\.1039/c(\d)[a-z]{2}\d{5}[a-z]$", 2010),
    (r"10\.1021/acs[a-z.]+\.(\d)b\d{5}$", 2010),
    (r"10\.1103/physrevb\.(\d+)\.", None),
)
# Styles of DOI that their publishers gave up by then.
_RETIRED_DOIS = {r"10\.1021/[a-z]{2}\d{6}": 2014, r"10\.1149/1\.\d{7}$": 2012}


def latest_year(doi: str) -> int | None:
    """The year in a DOI, which is that of the paper's receipt or release, or a bound on it.

    The text-mined recipes give no year of their own.
    """
    doi = doi.lower()
    for pattern, offset in _DOI_YEARS:
        if match := re.match(pattern, doi):
            number = int(match[1])
            if offset is None:  # two volumes a year
                return 1970 + (number - 1) // 2
            return offset + number - (100 if offset and number >= 50 else 0)
    return next((year for pattern, year in _RETIRED_DOIS.items() if re.match(pattern, doi)), None)


def _prein_reports(fold: int, split: str, locate: Locate, reader: FormulaReader) -> list[_Report]:
    if split == "train":
        return list(_earlier_recipes(locate, reader))
    return _prein_test(locate) if split == "test" else []


def _prein_test(locate: Locate) -> list[_Report]:
    return [
        (row.text("target_formula"), tuple(ast.literal_eval(row.text("precursor_formulas"))), "")
        for row in read_rows(locate(_PREIN_TEST), ["target_formula", "precursor_formulas"])
    ]


def _earlier_recipes(locate: Locate, reader: FormulaReader) -> Iterator[_Report]:
    """Kononova et al.'s release, in place of the authors' training file.

    Like theirs, it has no water, shows no dopants in its targets, and keeps the typos.
    """
    tested = (read_example(target, reader) for target, *_ in _prein_test(locate))
    systems = {example.system for example in tested if example}
    book = RecipeBook(reader)
    for recipe in read_recipes(locate(RELEASES["solid-state"])):
        if (year := latest_year(recipe.doi)) and year <= _LAST_TRAINING_YEAR:
            with suppress(FormulaError):
                host = reader.read_target(recipe.target, quiet=True).definite()
                book.add(replace(recipe, target=str(host)))
    for example in book.examples():
        if example.system not in systems:
            for reference, dois in zip(example.references, example.dois, strict=True):
                dry = tuple(str(reader.stored.read(text).anhydrous) for text in reference)
                yield from ((example.target, dry, doi) for doi in dois)


def _prein_answers(file: PinnedFile, locate: Locate) -> list[Sets]:
    """The files skip one row, which the authors count as a miss."""
    rows = read_json(locate(file))
    given = {(row["target"], frozenset(row["ground_truth"])): row["response"] for row in rows}
    return [
        given.get((target, frozenset(precursors)), [])
        for target, precursors, _ in _prein_test(locate)
    ]


def _prein_model(
    name: str, key: str, figures: dict[int, float], size: int, checksum: str
) -> Published:
    file_name = f"results_retrosynthesis_{key}_test_fewshot40_fixed_prec_len_False.json"
    file = PinnedFile(
        f"prein2025/{file_name}", checksum, size, _PREIN_URL, f"{_PREIN_RESULTS}/{file_name}"
    )
    return Published(
        name, f"{_PREIN_REPO}, {_PREIN_RESULTS}/", figures, partial(_prein_answers, file)
    )


_PREIN = Benchmark(
    name="prein2025",
    credit="Prein et al., ACS Appl. Mater. Interfaces 17, 69221 (2025)",
    matching="the same strings of reduced formulas, row by row",
    spell=_reduced_formulas,
    any_recipe=False,
    reports=_prein_reports,
    published=(
        _prein_model(
            "GPT-4.1",
            "openai_gpt-4.1",
            {1: 53.8, 5: 66.1, 10: 68.7},
            2_416_308,
            "eb1dbeb3cc511d398ef59a4f69af41d43b3dc2d4961a35983dd2dd7754ec2ec9",
        ),
        _prein_model(
            "Llama 4 Maverick",
            "meta-llama_llama-4-maverick",
            {1: 53.1, 5: 64.2, 10: 69.3},
            2_286_717,
            "6b1206a81f4c8ef53bb5771a646c627ad9043c0511bcf9b757ceed658a357d5d",
        ),
    ),
    caveats=(
        "The authors' training file could not be had. The training split is Kononova et al.'s "
        f"solid-state recipes, from papers whose DOI dates them to {_LAST_TRAINING_YEAR} or "
        "before, without the test systems and without hydrate water.",
        "The language models saw 40 examples in their prompts. The paper has further models, and "
        "ensembles of them, which are not shown.",
    ),
)

BENCHMARKS = {each.name: each for each in (_SYNTHGPT, _MSP_LLM, _PREIN)}
