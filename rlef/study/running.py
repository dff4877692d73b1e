"""Runs a study's arms through `train`, `export` and `predict`.

Each step has a process of its own. So it frees the GPU, its peak memory is its own, and a crash
ends one arm alone.
"""

import hashlib
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ConfigError, InputError, SynreasonError
from ...files.pinned import PinnedFile, download_pinned
from ...files.writing import only_writer
from ...notices import logger
from ..dataset.examples import MANIFEST, read_split, sample
from ..generation.model_folder import MODEL_CONFIG, Weights
from ..generation.predicting import ModelOptions, predict
from ..generation.run import read_record
from ..preparing.options import PrepareOptions
from ..preparing.prepare import prepare
from ..prompts.prompt import load_prompt
from ..stages import Stage, unreported
from ..training.checks import check_real_run, read_size
from ..training.data import read_splits
from ..training.exporting import Precision, export
from ..training.hardware import call_in_process
from ..training.pipeline import train
from ..training.recipe import TrainingRecipe
from ..training.rehearsal.settings import STAND_IN, rehearsal_of
from ..training.run_folder import RunFolder
from .folder import ArmRecord, StudyFolder, in_turn, is_whole
from .plan import BASELINE, Arm, Study


def run_study(
    study: Study,
    folder: StudyFolder,
    data: Path | None = None,
    names: Sequence[str] = (),
    *,
    rehearse: bool = False,
    stage: Stage = unreported,
    download: Callable[[PinnedFile], Path] = download_pinned,
) -> dict[str, str]:
    """Run or resume the arms named, or else all. Return why each that didn't finish did not.

    `stage` is sent to other processes, so it must be a module's function.
    """
    chosen = {study.arm(name).name for name in names} or study.arms
    with in_turn(folder.path):
        folder.refuse_foreign_files()
        data = (data or folder.dataset()).resolve()
        if data == folder.data and not (data / MANIFEST).exists():
            with stage("Preparing the dataset", None):
                prepare(data, PrepareOptions(), load_prompt(), download)
        folder.begin(study, data, rehearse)
        runner = _Runner(study, folder, data, rehearse, stage)
        runner.answer_with_the_baseline()
    failures = {}
    for number, arm in enumerate(study.arms.values(), start=1):
        if arm.name in chosen:
            with stage(f"Arm {number} of {len(study.arms)}: {arm.name}", None):
                if failure := runner.finish(arm):
                    failures[arm.name] = failure
                    logger.warning("The arm %s is not finished: %s", arm.name, failure)
    return failures


@dataclass(frozen=True)
class _Runner:
    study: Study
    folder: StudyFolder
    data: Path
    rehearse: bool
    stage: Stage

    def answer_with_the_baseline(self) -> None:
        out = self.folder.baseline(self.study)
        if not is_whole(out):
            call_in_process(BASELINE, self._predict, out, ModelOptions(k=self.study.k))

    def finish(self, arm: Arm) -> str | None:
        """What kept the arm from finishing, if anything did."""
        home = self.folder.answers(arm).parent
        try:
            with only_writer(home, home / ".lock"):
                record = self.folder.arm_record(arm)
                if not record or (record.failure and not record.is_outdated):
                    self._refuse_before_its_parent(arm)
                    self.folder.write_arm_record(arm, record := self._attempt(arm))
                return record.failure
        except InputError as error:
            return str(error)

    def _refuse_before_its_parent(self, arm: Arm) -> None:
        if parent := arm.waits_for:
            record = self.folder.arm_record(parent)
            if not record or record.failure:
                raise InputError(f"it takes the model of {parent.name}, which must finish first")

    def _attempt(self, arm: Arm) -> ArmRecord:
        try:
            facts = self._steps(arm)
        except (SynreasonError, OSError) as error:
            facts = {"failure": str(error)}
        except Exception as error:  # A library's own fault must not cost the other arms.
            logger.warning("%s", traceback.format_exc())
            facts = {"failure": f"{type(error).__name__}: {error}"}
        return ArmRecord(identity=arm.identity(), **facts)

    def _steps(self, arm: Arm) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        if recipe := arm.recipe:
            if parent := arm.waits_for:
                recipe = recipe.model_copy(update={"model": self._whole_model(parent)})
            run = self._trained(recipe, self._run_of(arm))
            facts["training_cpu_seconds"] = run.read_record().cpu_seconds
        asking: Any = arm.settings.model_dump(include={"temperature", "seed"})
        if self.rehearse:
            # The tiny model has its own prompt, and no engine runs on a CPU.
            asking |= {"k": arm.prompt.k, "thinking": arm.prompt.thinking}
        else:
            asking |= arm.settings.model_dump(include={"max_tokens", "backend", "options"})
            asking["prompt"] = arm.prompt
        asking["model"] = self._model(arm)
        return facts | call_in_process("predict", self._answer, self.folder.answers(arm), asking)

    def _model(self, arm: Arm) -> str:
        if trainer := arm.trainer:
            precision = arm.settings.precision
            return self._exported(trainer, precision) if precision else self._final(trainer)
        if self.rehearse:
            return str(self._trained(STAND_IN, self._rehearsal(STAND_IN)).start)
        return str(arm.model)

    def _whole_model(self, trainer: Arm) -> str:
        """Training can't start from an adapter."""
        final = self._final(trainer)
        return self._exported(trainer, "bf16") if Weights.locate(final, None).adapter else final

    def _final(self, trainer: Arm) -> str:
        run = self._run_of(trainer)
        return str(run.final_model(run.read_record().recipe))

    def _run_of(self, arm: Arm) -> RunFolder:
        if self.rehearse and arm.recipe:
            return self._rehearsal(arm.recipe)
        return RunFolder(self.folder.answers(arm).with_name("run"))

    def _rehearsal(self, recipe: TrainingRecipe) -> RunFolder:
        """Recipes that differ only in their model or hardware shrink to the same run."""
        shrunk = rehearsal_of(recipe).model_dump_json(exclude={"hardware"})
        name = hashlib.sha256(shrunk.encode()).hexdigest()[:12]
        return RunFolder(self.folder.rehearsals / name / "run")

    def _trained(self, recipe: TrainingRecipe, run: RunFolder) -> RunFolder:
        with in_turn(run.path.parent):
            if not run.is_finished():
                call_in_process("train", self._train, recipe, run)
            elif not self.rehearse:
                way_out = f"Give the arm a new name, or delete {run.path.parent}"
                run.refuse_other_settings(recipe, self.data, way_out)
            elif recipe.model:
                check_real_run(recipe, read_splits(recipe, self.data))
        return run

    def _exported(self, trainer: Arm, precision: Precision) -> str:
        run = self._run_of(trainer)
        out = run.path.with_name(precision)
        with in_turn(out.parent):
            if not (out / MODEL_CONFIG).exists():
                with self.stage(f"Exporting {trainer.name} as {precision}", None):
                    call_in_process("export", export, run.path, out, precision, self.data)
        return str(out)

    def _train(self, recipe: TrainingRecipe, run: RunFolder) -> None:
        train(recipe, run, self.data, rehearse=self.rehearse, stage=self.stage)

    def _answer(self, out: Path, asking: ModelOptions) -> dict[str, int]:
        """Answer with a model, and say how large it is if it is here."""
        self._predict(out, asking)
        record = read_record(out)
        if record and "weights_checksum" in record.settings:
            options = record.settings["options"]
            with suppress(ConfigError, OSError):
                weights = Weights.locate(options["model"], options["adapter"])
                size = read_size(weights.base)
                return {"parameters": size.parameters, "weight_bytes": weights.stored_bytes()}
        return {}

    def _predict(self, out: Path, asking: ModelOptions) -> None:
        settings, scorer = self.study.settings, self.study.scorer()
        examples = read_split(self.data, settings.split, scorer)
        drawn = sample(examples, settings.targets or len(examples), seed=0)
        predict(drawn, data=self.data, out=out, scorer=scorer, stage=self.stage, **asking)
