"""`benchmark`: the baseline and the user's models, beside the published ones."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

from ...errors import ConfigError, InputError
from ...files.pinned import download_pinned
from ...files.row import Row
from ...files.source import PathLike
from ...files.versions import BENCHMARK_VERSION
from ...files.writing import refuse_overwriting
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ...tables.recipes import RawRecipe
from ..baseline.suggesting import Baseline
from ..dataset import examples as dataset
from ..dataset.examples import Example
from ..evaluation.bootstrap import Estimate, Intervals, TargetHits, estimate_accuracy
from ..evaluation.runs import name_runs
from ..generation.predicting import ModelOptions, predict
from ..stages import Stage, unreported
from .catalog import Published, Sets, read_example
from .folds import Chosen, Download, merge

KS = (1, 5, 10)
_CAVEATS = (
    "The baseline's constants were tuned on the same literature: on the training parts of our "
    "dataset and of MSP-LLM's, which hold some of every benchmark's test targets.",
    "A model that was trained on our default dataset has seen many of the test targets.",
)
_NAMES_A_MODEL = ("model", "adapter", "base_url", "backend")

Kind = Literal["baseline", "yours", "rescored", "quoted"]


class Standing(TypedDict):
    """`accuracy` and `minus_baseline` go by `top_1` and so on, and hold shares of 1."""

    name: str
    kind: Kind
    source: str
    questions: int
    accuracy: Intervals
    # On the model's own questions. Empty for the baseline, and for quoted figures.
    minus_baseline: Intervals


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


@dataclass(frozen=True, eq=False)
class _ExamQuestion:
    """`example` is what a model is asked. It is None if the target can't be read."""

    fold: int
    target: str
    example: Example | None
    # The right answers, as the benchmark spells them.
    answers: frozenset[frozenset[str]]


# Each sample's ranked sets, by the target as it was asked.
_Answers = Mapping[str, Sequence[Sets]]
# For each question, the rank of each sample's first hit.
_Ranks = Mapping[_ExamQuestion, Sequence[int | None]]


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
    download: Download = download_pinned,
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
        (run, path, exam.grade(run, _read_answers(path, chosen.scorer, table or TableReader())))
        for run, path in paths.items()
    ]
    if label:
        answers = exam.ask_model(data, out, samples_per_target, stage, model)
        theirs.append((label, os.fspath(out or "this run"), exam.grade(label, answers)))
    baseline = exam.ask_baseline(stage)
    models = [
        _measured("baseline", "baseline", "this run", baseline, baseline),
        *(_measured(run, "yours", source, ranks, baseline) for run, source, ranks in theirs),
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


def _read_answers(path: str, scorer: Scorer, table: TableReader) -> _Answers:
    lenient = scorer.for_evaluation()

    def read(row: Row) -> tuple[str, Sets]:
        item = table.read(row)
        if not (target := item.truth.target):
            raise row.error("the target is empty")
        example = read_example(target, scorer.reader)
        return example.target if example else target, item.with_truth(target=None).sets(lenient)

    answers = defaultdict(list)
    for target, sets in table.rows(path, [table.target_columns(), table.answer_columns()], read):
        answers[target].append(sets)
    return answers


class Exam:
    """The questions of the chosen folds, or of a `sample` of their targets."""

    def __init__(self, chosen: Chosen, sample: int | None, seed: int) -> None:
        self._chosen = chosen
        self._by_fold: dict[int, list[_ExamQuestion]] = {}
        self.questions = [each for fold in chosen.folds for each in self._fold(fold)]
        self.notes: list[str] = []
        if sample:
            targets = list(dict.fromkeys(each.example for each in self.questions if each.example))
            drawn = set(dataset.sample(targets, sample, seed))
            self.questions = [each for each in self.questions if each.example in drawn]
        if unread := [each.target for each in self.questions if not each.example]:
            self.notes.append(
                f"Targets that can't be read, and that the baseline misses: {len(unread)}, "
                f"such as {unread[0]}."
            )

    def ask_baseline(self, stage: Stage) -> _Ranks:
        chosen, ranks = self._chosen, {}
        with stage("baseline", len(self.questions)) as advance:
            for fold in chosen.folds:
                train, _ = merge(chosen.reports(fold, "train"), chosen.scorer.reader)
                baseline = Baseline(train, chosen.scorer)
                for each in self.questions:
                    if each.fold == fold:
                        found = baseline.suggest(each.example.target) if each.example else []
                        ranks[each] = [self._rank(each, [one.precursors for one in found])]
                        advance(1)
        return ranks

    def ask_model(
        self,
        data: PathLike | None,
        out: PathLike | None,
        samples: int | None,
        stage: Stage,
        model: ModelOptions,
    ) -> _Answers:
        """The targets carry their recipes, so that `out` suits `evaluate` too."""
        chosen = self._chosen
        reports = (each for fold in chosen.folds for each in chosen.reports(fold, "test"))
        known = {example.target: example for example in merge(reports, chosen.scorer.reader)[0]}
        asked = dict.fromkeys(each.example for each in self.questions)
        examples = [known.get(each.target, each) for each in asked if each]
        answers = defaultdict(list)
        predictions = predict(
            examples,
            data=data,
            out=out,
            samples_per_target=samples,
            scorer=chosen.scorer,
            stage=stage,
            **model,
        )
        for each in predictions:
            answers[each.target].append(each.sets)
        return answers

    def grade(self, name: str, answers: _Answers) -> _Ranks:
        """Several answers for one target are samples, and share its weight."""
        keys = {each: (each.example or each).target for each in self.questions}
        missing = sum(key not in answers for key in keys.values())
        if missing == len(keys):
            raise InputError(f"{name} answers none of {self._chosen.benchmark.name}'s test targets")
        if missing:
            hint = " If it is one fold's, give --fold." if len(self._chosen.folds) > 1 else ""
            self.notes.append(
                f"{name} has no answer to {missing:,} of the {len(keys):,} questions, "
                f"which count as misses.{hint}"
            )
        if others := len(answers.keys() - keys.values()):
            self.notes.append(f"{name} has {others:,} other targets, which are left out.")
        return {
            each: [self._rank(each, sets) for sets in answers.get(key, [[]])]
            for each, key in keys.items()
        }

    def published(self, baseline: _Ranks) -> Iterator[Standing]:
        """Rescored where the predictions can be had, and otherwise quoted."""
        benchmark = self._chosen.benchmark
        for model in benchmark.published:
            if model.predictions is None:
                folds = range(1, benchmark.folds + 1)
                yield self._quoted(model, sum(len(self._fold(fold)) for fold in folds))
            elif any(each.fold == model.fold for each in self.questions):
                questions = self._fold(model.fold)
                try:
                    given = zip(questions, model.predictions(self._chosen.locate), strict=True)
                except InputError as error:
                    self.notes.append(f"{model.name} is quoted, not rescored: {error}")
                    yield self._quoted(model, len(questions))
                else:
                    ranks = {q: [self._rank(q, sets)] for q, sets in given if q in baseline}
                    yield _measured(
                        model.name, "rescored", model.source, ranks, baseline, model.figures
                    )

    def _quoted(self, model: Published, questions: int) -> Standing:
        note = "The quoted figures are for the whole benchmark, and the others for a part of it."
        if questions > len(self.questions) and note not in self.notes:
            self.notes.append(note)
        return Standing(
            name=model.name,
            kind="quoted",
            source=model.source,
            questions=questions,
            accuracy={f"top_{k}": _wilson(p / 100, questions) for k, p in model.figures.items()},
            minus_baseline={},
        )

    def _fold(self, fold: int) -> list[_ExamQuestion]:
        """Its questions, in the order of the authors' file."""
        if fold not in self._by_fold:
            benchmark, reader = self._chosen.benchmark, self._chosen.scorer.reader
            grouped: defaultdict[object, list[RawRecipe]] = defaultdict(list)
            for report in self._chosen.reports(fold, "test"):
                grouped[report.target if benchmark.any_recipe else report.row].append(report)
            self._by_fold[fold] = [
                _ExamQuestion(
                    fold,
                    group[0].target,
                    read_example(group[0].target, reader),
                    frozenset(benchmark.spell(each.precursors, reader) for each in group),
                )
                for group in grouped.values()
            ]
        return self._by_fold[fold]

    def _rank(self, question: _ExamQuestion, sets: Sets) -> int | None:
        spell, reader = self._chosen.benchmark.spell, self._chosen.scorer.reader
        listed = enumerate(sets[: max(KS)], start=1)
        return next(
            (rank for rank, each in listed if spell(each, reader) in question.answers), None
        )


def _measured(
    name: str, kind: Kind, source: str, ranks: _Ranks, baseline: _Ranks, ks: Collection[int] = KS
) -> Standing:
    def shown(estimate: Estimate) -> Intervals:
        intervals = estimate.intervals()
        return {f"top_{k}": intervals[f"top_{k}"] for k in ks}

    own = _estimate(ranks)
    paired = {each: baseline[each] for each in ranks}
    return Standing(
        name=name,
        kind=kind,
        source=source,
        questions=len(ranks),
        accuracy=shown(own),
        minus_baseline={} if kind == "baseline" else shown(own - _estimate(paired)),
    )


def _estimate(ranks: _Ranks) -> Estimate:
    hits = (
        TargetHits(
            question.example.system if question.example else question.target,
            1,
            [[rank] if rank else [] for rank in samples],
        )
        for question, samples in ranks.items()
    )
    return estimate_accuracy(hits, range(1, max(KS) + 1))


def _wilson(share: float, n: int) -> dict[str, float]:
    """The 95% interval of a share of independent trials."""
    from scipy.stats import binomtest

    low, high = binomtest(round(share * n), n).proportion_ci(method="wilson")
    return {"value": round(share, 6), "low": float(low), "high": float(high)}
