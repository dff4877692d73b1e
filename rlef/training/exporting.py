"""`export`: a finished run's model as one plain folder, with its prompt and a model card."""

import os
import shutil
from pathlib import Path
from typing import Any, Literal, get_args

from ...adapters.templates import ChatFormat
from ...errors import ConfigError, InputError
from ...extras import require
from ...files.pinned import file_checksum
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.text import read_json
from ...files.writing import atomic_folder, write_text
from ..dataset.examples import read_split, sample, split_path
from ..generation.backend import Sampling
from ..generation.backends.transformers import load_merged
from ..generation.model_folder import MODEL_CONFIG, Weights, save_defaults
from ..prompts.prompt import fenced_answer
from .model_card import model_card
from .run_folder import RunFolder, TrainingRecord

Precision = Literal["bf16", "fp8", "awq"]
PRECISIONS = get_args(Precision)
_CALIBRATION_TARGETS = 64


def export(
    run: PathLike, out: PathLike, precision: Precision = "bf16", data: PathLike | None = None
) -> None:
    """Merge the run's adapter into its base, and write the model to the new folder `out`.

    AWQ is calibrated on the run's training split. `data` is where that dataset is, if it moved.
    """
    if precision not in PRECISIONS:
        raise ConfigError(f"unknown precision {precision!r}.{nearest(precision, PRECISIONS)}")
    folder = RunFolder(Path(run))
    record = _finished_record(folder)
    recipe, results = record.recipe, read_json(folder.results)
    if Path(out).is_dir() and any(each.suffix != ".part" for each in Path(out).iterdir()):
        raise InputError(f"{os.fspath(out)} is not empty. Name a new folder")
    calibration = _training_data(folder, record, data) if precision == "awq" else None
    if precision != "bf16":
        # It would log every layer to standard output.
        os.environ.setdefault("LLM_COMPRESSOR_LOG_LEVEL", "ERROR")
        require("llmcompressor", "quantize")
    weights = Weights.locate(str(folder.final_model(recipe)), None)
    _refuse_another_base(weights, record)
    tokenizer, model = load_merged(weights, "auto")
    options = recipe.template_options()
    tokenizer.chat_template = options.get("chat_template") or tokenizer.chat_template
    # Or loading would put the embeddings in place of an output layer that was trained.
    is_tied = model.get_output_embeddings().weight is model.get_input_embeddings().weight
    model.config.tie_word_embeddings = is_tied
    model.generation_config.update(**_drawing(recipe.sampling()))
    with atomic_folder(out, MODEL_CONFIG) as draft:
        tokenizer.save_pretrained(draft)
        from . import quantizing

        if calibration:
            quantizing.to_awq(model, tokenizer, _samples(record, calibration, tokenizer))
        elif precision == "fp8":
            quantizing.to_fp8(model, tokenizer)
        _round_to_bfloat16(model)
        model.save_pretrained(draft)
        # safetensors lets only their owner read them, and a server often runs as another user.
        for file in draft.glob("*.safetensors"):
            shutil.copymode(draft / MODEL_CONFIG, file)
        save_defaults(draft, recipe.template(), recipe.sampling(), record.data_checksums["train"])
        write_text(draft / "README.md", model_card(record, results, precision))


def _finished_record(run: RunFolder) -> TrainingRecord:
    if not run.record.is_file():
        above = RunFolder(run.path.parent)
        hint = f" Did you mean {above.path}?" if above.record.is_file() else ""
        raise InputError(f"{run.path} is not a run's folder: it has no {run.record.name}.{hint}")
    if not (record := run.read_record()).finished:
        raise InputError(f"{run.path} is unfinished. Repeat the command that began it")
    return record


def _refuse_another_base(weights: Weights, record: TrainingRecord) -> None:
    if record.recipe.has_sft or not record.model_checksum:
        return
    if Weights.locate(weights.base, None).checksum() != record.model_checksum:
        raise InputError(f"{weights.base} has changed since the adapter was trained on it")


def _training_data(run: RunFolder, record: TrainingRecord, data: PathLike | None) -> Path:
    for folder in [Path(data)] if data else [Path(record.data), run.data]:
        train = split_path(folder, "train")
        if train.is_file() and file_checksum(train) == record.data_checksums["train"]:
            return folder
    raise InputError(
        f"AWQ is calibrated on the run's training split, which is not in {data or record.data}. "
        "Name that dataset's folder with --data"
    )


def _samples(record: TrainingRecord, data: Path, tokenizer: Any) -> list[list[int]]:
    """Training prompts, each with the literature's answer."""
    recipe = record.recipe
    chat, prompt = ChatFormat(tokenizer, recipe.template_options()), recipe.template()
    drawn = sample(read_split(data, "train", recipe.scorer()), _CALIBRATION_TARGETS, recipe.seed)
    texts = [
        chat.render(prompt.messages(each.target)) + fenced_answer(each.references[: recipe.k])
        for each in drawn
    ]
    return list(tokenizer(texts, add_special_tokens=False)["input_ids"])


def _drawing(sampling: Sampling) -> dict[str, Any]:
    """As transformers and vLLM both read it. vLLM ignores `do_sample`, so greedy is `top_k=1`."""
    drawing = {"temperature": sampling.temperature, "top_k": 0} if sampling.temperature else {}
    return {"do_sample": True, "top_k": 1, "max_new_tokens": sampling.max_tokens} | drawing


def _round_to_bfloat16(model: Any) -> None:
    """Last, because calibrating in it is many times slower on most CPUs."""
    import torch

    for weights in model.parameters():
        if weights.dtype in (torch.float32, torch.float16):
            weights.data = weights.data.to(torch.bfloat16)
