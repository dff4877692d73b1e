"""A study's folder, in which each arm has its own, and the record of how each arm ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, Field

from ...errors import InputError
from ...files.settings import changed_settings, read_stored, refuse_changes
from ...files.versions import STUDY_RECORD_VERSION
from ...files.writing import write_json
from ..dataset.examples import read_manifest, split_checksums
from ..generation.run import read_record
from .plan import Arm, Study


class StudyRecord(BaseModel):
    """The contents of study.json: what all the arms share."""

    format_version: int = STUDY_RECORD_VERSION
    split: str
    targets: int | None
    rehearsal: bool
    # None for the dataset in the study's own folder.
    data: str | None
    data_checksums: dict[str, str]


class ArmRecord(BaseModel):
    """The contents of arm.json, which is written when the arm has finished or failed."""

    format_version: int = STUDY_RECORD_VERSION
    identity: dict[str, Any]
    failure: str | None = None
    # These two are None for a model that is served elsewhere.
    parameters: int | None = None
    weight_bytes: int | None = None
    training_cpu_seconds: float | None = None
    # Whether the failure is only that the study's file has changed since the arm finished.
    is_outdated: bool = Field(default=False, exclude=True)


class StudyFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.record = self.path / "study.json"
        self.data = self.path / "data"
        self.arms = self.path / "arms"
        self.baselines = self.path / "baseline"
        self.rehearsals = self.path / "rehearsals"
        self.report = self.path / "report.html"
        self.results = self.path / "results.json"
        self.plot = self.path / "pareto.png"

    def answers(self, arm: Arm) -> Path:
        return self.arms / arm.name / "answers.jsonl"

    def baseline(self, study: Study) -> Path:
        return self.baselines / f"top-{study.k}.jsonl"

    def read_record(self) -> StudyRecord:
        return read_stored(StudyRecord, self.record, STUDY_RECORD_VERSION)

    def dataset(self) -> Path:
        """The one that the study began with, or else its own."""
        if not (earlier := self.record.exists() and self.read_record().data):
            return self.data
        if not Path(earlier).is_dir():
            raise InputError(f"the study's dataset was in {earlier}. Name its folder with --data")
        return Path(earlier)

    def refuse_foreign_files(self) -> None:
        """Other files may lie beside ours, as a scheduler's logs do."""
        ours = (self.arms, self.baselines, self.rehearsals, self.report, self.results, self.plot)
        if not self.record.exists() and (taken := [each for each in ours if each.exists()]):
            raise InputError(f"{self.path} holds another's {taken[0].name}. Name a new folder")

    def begin(self, study: Study, data: Path, rehearse: bool) -> None:
        """Write the record, unless the arms so far were answered on other targets."""
        read_manifest(data)
        record = StudyRecord(
            split=study.settings.split,
            targets=study.settings.targets,
            rehearsal=rehearse,
            data=None if data == self.data else str(data),
            data_checksums=split_checksums(data),
        )
        if self.record.exists():
            self._refuse_changes(record.model_dump(exclude={"data"}))
        write_json(self.record, record.model_dump())

    def refuse_other_targets(self, study: Study) -> None:
        self._refuse_changes(study.settings.model_dump(include={"split", "targets"}))

    def arm_record(self, arm: Arm) -> ArmRecord | None:
        """None unless it has ended. If it finished under other settings, it counts as failed."""
        if not (path := self._arm_record(arm)).exists():
            return None
        record = read_stored(ArmRecord, path, STUDY_RECORD_VERSION)
        changes = changed_settings(record.identity, arm.identity())
        if changes and not record.failure:
            way_out = f"Give the arm a new name, or delete {path.parent}"
            record.failure = f"it finished under other settings: {changes[0]}. {way_out}"
            record.is_outdated = True
        return record if record.failure or is_whole(self.answers(arm)) else None

    def write_arm_record(self, arm: Arm, record: ArmRecord) -> None:
        write_json(self._arm_record(arm), record.model_dump())

    def _refuse_changes(self, now: dict[str, Any]) -> None:
        before = self.read_record().model_dump(include=set(now))
        refuse_changes(self.path, changed_settings(before, now), "Name a new folder")

    def _arm_record(self, arm: Arm) -> Path:
        return self.arms / arm.name / "arm.json"


def is_whole(answers: Path) -> bool:
    record = read_record(answers)
    return bool(record and answers.exists() and _lines(answers) >= record.expected_rows)


def _lines(path: Path) -> int:
    return path.read_bytes().count(b"\n")


@contextmanager
def in_turn(folder: Path) -> Iterator[None]:
    """Wait for the other jobs of the study, around work in `folder` that they share."""
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / ".shared.lock"):
        yield
