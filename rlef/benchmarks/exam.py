"""A benchmark's questions, and the grading of anyone's answers under its convention."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...errors import InputError
from ...files.row import Row
from ...files.source import PathLike
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ..baseline.suggesting import Baseline
from ..dataset import examples as dataset
from ..generation.choice import ModelOptions
from ..generation.predicting import predict
from ..stages import Stage
from .catalog import Chosen
from .definition import Published, Sets
from .splits import ExamQuestion, ask, merge, read_example
from .standings import KS, Ranks, Standing, measured, quoted

# Each sample's ranked sets, by the target as it was asked.
Answers = Mapping[str, Sequence[Sets]]


class Exam:
    """The questions of the chosen folds, or of a `sample` of their targets."""

    def __init__(self, chosen: Chosen, sample: int | None, seed: int) -> None:
        self._chosen = chosen
        self._by_fold: dict[int, list[ExamQuestion]] = {}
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

    def ask_baseline(self, stage: Stage) -> Ranks:
        chosen, ranks = self._chosen, {}
        with stage("baseline", len(self.questions)) as advance:
            for fold in chosen.folds:
                train, _ = merge(chosen.reports(fold, "train"), chosen.scorer)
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
    ) -> Answers:
        """The targets carry their recipes, so that `out` suits `evaluate` too."""
        chosen = self._chosen
        reports = (each for fold in chosen.folds for each in chosen.reports(fold, "test"))
        known = {example.target: example for example in merge(reports, chosen.scorer)[0]}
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

    def grade(self, name: str, answers: Answers) -> Ranks:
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

    def published(self, baseline: Ranks) -> Iterator[Standing]:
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
                    yield measured(
                        model.name, "rescored", model.source, ranks, baseline, model.figures
                    )

    def _quoted(self, model: Published, questions: int) -> Standing:
        note = "The quoted figures are for the whole benchmark, and the others for a part of it."
        if questions > len(self.questions) and note not in self.notes:
            self.notes.append(note)
        return quoted(model, questions)

    def _fold(self, fold: int) -> list[ExamQuestion]:
        chosen = self._chosen
        if fold not in self._by_fold:
            reports = chosen.reports(fold, "test")
            self._by_fold[fold] = ask(chosen.benchmark, fold, reports, chosen.scorer)
        return self._by_fold[fold]

    def _rank(self, question: ExamQuestion, sets: Sets) -> int | None:
        spell, scorer = self._chosen.benchmark.spell, self._chosen.scorer
        listed = enumerate(sets[: max(KS)], start=1)
        return next(
            (rank for rank, each in listed if spell(each, scorer) in question.answers), None
        )


def read_answers(path: str, scorer: Scorer, table: TableReader) -> Answers:
    reader = scorer.for_evaluation()

    def read(row: Row) -> tuple[str, Sets]:
        item = table.read(row)
        if not (target := item.truth.target):
            raise row.error("the target is empty")
        example = read_example(target, scorer)
        return example.target if example else target, item.with_truth(target=None).sets(reader)

    answers = defaultdict(list)
    for target, sets in table.rows(path, [table.target_columns(), table.answer_columns()], read):
        answers[target].append(sets)
    return answers
