"""The dataset that a run's model learnt from, where that can be known."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import SynreasonError
from ...files.pinned import file_checksum
from ...files.source import PathLike
from ...files.text import read_json
from ..dataset.examples import MANIFEST, split_path
from .model_folder import Weights, read_defaults

_UNKNOWABLE = (SynreasonError, OSError, LookupError, TypeError)


def training_data(settings: Mapping[str, Any], hint: PathLike | None = None) -> Path | None:
    """`settings` are as in a run's record. `hint` is where a dataset that has moved may be."""
    with suppress(*_UNKNOWABLE):
        for folder, checksum in _claims(settings, hint):
            is_dataset = (folder / MANIFEST).is_file()
            if is_dataset and checksum in (None, file_checksum(split_path(folder, "train"))):
                return folder
    return None


def _claims(
    settings: Mapping[str, Any], hint: PathLike | None
) -> Iterator[tuple[Path, str | None]]:
    """Folders where the dataset may be, and the checksum that its training split had."""
    options = settings["options"]
    if options.get("data"):
        yield Path(options["data"]), settings.get("train_checksum")
    for model in filter(None, [options.get("adapter"), options.get("model")]):
        # `synreason train` leaves its models in the run's folder, beside the run's record.
        run = Path(model).resolve().parent
        if not (run / "run.json").is_file() or not read_defaults(model):
            continue
        if answered := settings.get("weights_checksum"):
            weights = Weights.locate(options["model"], options.get("adapter"))
            if weights.checksum() != answered:
                return
        record = read_json(run / "run.json")
        for folder in filter(None, [record["data"], run / "data", hint]):
            yield Path(folder), record["data_checksums"]["train"]
