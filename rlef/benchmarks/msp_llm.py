"""MSP-LLM's precursor task: 10,851 recipes, split at random."""

import ast
from collections.abc import Iterator

from ...files.reading import read_rows
from ...files.text import read_json
from ...scoring.scorer import Scorer
from ..preparing.releases import Release
from .definition import Benchmark, Locate, Published, ReportedRecipe, Sets, github, reduced_formulas

_REPOSITORY = "HeewoongNoh/MSP-LLM-Official"
_URL = github(_REPOSITORY, "54daf640176e55b1637e0d62451718862a3f2e35")


def _pinned(folder: str, name: str, size: int, checksum: str) -> Release:
    return Release(f"msp-llm/{name}", checksum, size, _URL, f"{folder}/{name}")


SPLITS = {
    "train": _pinned(
        "data",
        "train_dataset_ver1.json",
        3_034_040,
        "0264f02fbd252b46345bfd624bdb238a5b7c7ac9d352f74a403a9f5865b6352c",
    ),
    "validation": _pinned(
        "data",
        "valid_dataset_ver1.json",
        367_864,
        "97d9de9579a7d402bb12ba6f26d702d760efe587a500c23c867d23f1f5895f67",
    ),
    "test": _pinned(
        "data",
        "test_dataset_ver1.json",
        385_271,
        "9c1a7104e8c99498897221aeba020e6a8be50e4f001c25e346c6853a0f1a14ee",
    ),
}
QWEN = _pinned(
    "preds",
    "pp_qwen_ver1.jsonl",
    1_399_619,
    "54f4367a1ca42a5390a64c60358bd5a9164d9e590ea39d0d76a5b0241abe0a90",
)


def _reports(fold: int, split: str, locate: Locate, scorer: Scorer) -> Iterator[ReportedRecipe]:
    for row in read_json(locate(SPLITS[split])):
        yield ReportedRecipe(row["target"][0], tuple(row["precursors"]), row["doi"])


def _qwen(locate: Locate) -> list[Sets]:
    """A prediction is a material group and a set, each a Python list in a string."""
    rows = read_rows(locate(QWEN), ["predictions"])
    return [[_listed(each[-1]) for each in row.values["predictions"] if each] for row in rows]


def _listed(text: str) -> list[str]:
    try:
        return [str(each) for each in ast.literal_eval(text)]
    except (SyntaxError, ValueError):
        return []


MSP_LLM = Benchmark(
    name="msp-llm",
    credit=f"MSP-LLM's authors, {_REPOSITORY}",
    matching="the same reduced formulas, row by row",
    spell=reduced_formulas,
    any_recipe=False,
    reports=_reports,
    published=(
        Published(
            "Qwen, fine-tuned",
            f"{_REPOSITORY}, {QWEN.source_path}",
            {1: 71.0, 5: 90.5, 10: 94.1},
            _qwen,
        ),
        Published(
            "Llama, fine-tuned",
            f"{_REPOSITORY}, preds/pp_llama_ver1.jsonl",
            {1: 70.7, 5: 91.7, 10: 95.0},
        ),
    ),
    caveats=(
        "The split is random, so a test target's system is often in training. A test target that "
        "is itself in training has another recipe there, which the baseline makes no use of.",
    ),
)
