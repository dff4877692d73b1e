"""`benchmark`: the baseline and the user's models, beside the published ones."""

import os
from collections.abc import Sequence
from typing import TypedDict, Unpack

from ...errors import ConfigError
from ...files.source import PathLike
from ...files.versions import BENCHMARK_VERSION
from ...files.writing import refuse_overwriting
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ..evaluation.runs import name_runs
from ..generation.choice import ModelOptions
from ..preparing.releases import download_release
from ..stages import Stage, unreported
from .catalog import Chosen, Download
from .exam import Exam, read_answers
from .standings import Standing, measured

_CAVEATS = (
    "The baseline's constants were tuned on the same literature: on the training parts of our "
    "dataset and of MSP-LLM's, which hold some of every benchmark's test targets.",
    "A model that was trained on our default dataset has seen many of the test targets.",
    "The baseline is no ceiling. In a pilot with plain counting, fusing its ranks with the "
    "language models' added 0 to 2 points, and rows with variables added 0.008 of MRR.",
)
_NAMES_A_MODEL = ("model", "adapter", "base_url", "backend")


class BenchmarkResults(TypedDict):
    """What `synreason benchmark --json` prints."""

    format_version: int
    benchmark: str
    credit: str
    matching: str
    folds: list[int]
    questions: int
    models: list[Standing]
    caveats: list[str]
    notes: list[str]


def benchmark(
    name: str,
    runs: PathLike | Sequence[PathLike] = (),
    *,
    fold: int | None = None,
    sample: int | None = None,
    samples_per_target: int | None = None,
    data: PathLike | None = None,
    out: PathLike | None = None,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
    stage: Stage = unreported,
    download: Download = download_release,
    **model: Unpack[ModelOptions],
) -> BenchmarkResults:
    """Judge the baseline, each generation file in `runs`, and the model that is named, if any.

    `sample`, `samples_per_target`, `data`, `out` and the model's options are `predict`'s.
    """
    chosen = Chosen(name, fold, scorer, download)
    paths = name_runs(
        [os.fspath(each) for each in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    )
    refuse_overwriting(paths.values(), [out])
    label = _model_name(model, data, sample, out=out, samples_per_target=samples_per_target)
    exam = Exam(chosen, sample, model.get("seed") or 0)
    # The user's come first, so that a wrong path or option shows at once.
    theirs = [
        (run, path, exam.grade(run, read_answers(path, chosen.scorer, table or TableReader())))
        for run, path in paths.items()
    ]
    if label:
        answers = exam.ask_model(data, out, samples_per_target, stage, model)
        theirs.append((label, os.fspath(out or "this run"), exam.grade(label, answers)))
    baseline = exam.ask_baseline(stage)
    models = [
        measured("baseline", "baseline", "this run", baseline, baseline),
        *(measured(run, "yours", source, ranks, baseline) for run, source, ranks in theirs),
        *exam.published(baseline),
    ]
    return BenchmarkResults(
        format_version=BENCHMARK_VERSION,
        benchmark=name,
        credit=chosen.benchmark.credit,
        matching=chosen.benchmark.matching,
        folds=chosen.folds,
        questions=len(exam.questions),
        models=models,
        caveats=[*chosen.benchmark.caveats, *_CAVEATS],
        notes=exam.notes,
    )


def _model_name(
    model: ModelOptions, data: PathLike | None, sample: int | None, **others: object
) -> str | None:
    given = {key: value for key, value in {**model, **others}.items() if value is not None}
    for key in _NAMES_A_MODEL:
        if key in given:
            return str(getattr(given[key], "name", None) or given[key])
    if data:
        return f"baseline on {data}"
    if unused := [key for key in given if not (key == "seed" and sample)]:
        raise ConfigError(f"{unused[0]} is an option of a model, and no model is named")
    return None
