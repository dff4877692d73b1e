"""NAME.run.json, which lies beside NAME.jsonl and says how it was made."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...files.settings import read_settings, validate
from ...files.versions import GENERATION_RECORD_VERSION, check_version
from ...files.writing import write_json


class RunRecord(BaseModel):
    """`seconds` and `completion_tokens` add up over resumptions, and leave out loading."""

    format_version: int = GENERATION_RECORD_VERSION
    synreason_version: str = ""
    settings: dict[str, Any]
    expected_rows: int
    rows: int = 0
    # Rows whose time and tokens a killed run had not yet recorded.
    untimed_rows: int = 0
    seconds: float = 0.0
    completion_tokens: int | None = None
    tokens_per_second: float | None = None
    peak_memory_bytes: int | None = None
    # The settings that the back end could not keep, in words.
    departures: list[str] = []
    # The run's targets that its model was trained on; None if its training data is unknown.
    trained_targets: list[str] | None = None

    @property
    def answers_per_second(self) -> float | None:
        return (self.rows - self.untimed_rows) / self.seconds if self.seconds else None


def record_path(generations: str | Path) -> Path:
    path = Path(generations)
    return path.parent / f"{path.stem}.run.json"


def read_record(generations: str | Path) -> RunRecord | None:
    """The record of a generation file, or None for a file that was made some other way."""
    path = record_path(generations)
    if not path.is_file():
        return None
    stored = read_settings(path)
    check_version(stored, str(path), GENERATION_RECORD_VERSION)
    return validate(RunRecord, stored, str(path))


def write_record(generations: str | Path, record: RunRecord) -> None:
    write_json(record_path(generations), record.model_dump())
