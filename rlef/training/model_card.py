"""The README of an exported model: what it is, how to ask it, and its run's figures."""

import re
from collections.abc import Sequence
from pathlib import Path

from ... import __version__
from ...files.writing import to_json
from ..evaluation import tables
from .run_folder import TrainingRecord

_WEIGHTS = {
    "bf16": "The weights are bfloat16.",
    "fp8": "The linear layers' weights and activations are FP8, in the compressed-tensors format.",
    "awq": "The linear layers' weights have 4 bits, by AWQ, in the compressed-tensors format.",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")


def model_card(record: TrainingRecord, results: tables.Results, precision: str) -> str:
    """It names no folder of the machine that trained the model."""
    recipe = record.recipe
    is_on_the_hub = bool(_HUB_NAME.fullmatch(recipe.model or ""))
    stages = [*["SFT"] * recipe.has_sft, *["GRPO"] * (recipe.grpo.steps != 0)]
    training = {
        "base_model": recipe.model if is_on_the_hub else recipe.model and Path(recipe.model).name,
        "reward_fingerprint": record.reward_fingerprint,
        **recipe.model_dump(include={"trainer", "seed", "supervised", "grpo"}, exclude_none=True),
    }
    asking = {
        "messages": recipe.template().messages("BaTiO3"),
        "chat_template_kwargs": {"enable_thinking": recipe.thinking},
        "temperature": recipe.sampling().temperature,
        "max_tokens": recipe.sampling().max_tokens,
    }
    header = ["library_name: transformers", "pipeline_tag: text-generation"]
    header += [f"base_model: {to_json(recipe.model)}"] * is_on_the_hub
    table = tables.accuracy_table(results, "any_recipe")
    parts = [
        "\n".join(["---", *header, "---"]),
        "# Precursors for inorganic synthesis",
        f"Given a target's formula, this model lists {recipe.k} sets of precursors, likeliest "
        f"first. It was trained by {' and then '.join(stages)}, and exported by synreason "
        f"{__version__}. {_WEIGHTS[precision]}",
        *["**It comes from a rehearsal, and is of no use for chemistry.**"]
        * recipe.hardware.rehearsal,
        "## Use",
        "`synreason predict BaTiO3 --model FOLDER` takes the prompt and the sampling from "
        "`synreason.json`. With any other program, ask it as it was asked in training:",
        _block(asking),
        "## Accuracy",
        f"These are the run's figures on {results['targets']:,} targets of its "
        f"{recipe.evaluation.split} split, where any recipe of a target counts. The last run is "
        "this model **before it was exported**, so they don't show what its precision costs. "
        "The baseline needs no model.",
        "\n".join(map(_row, [table.headers, ["---"] * len(table.headers), *table.rows])),
        "## Training",
        _block(training),
        "## Limits",
        "It has learnt what the literature reports, and not what works or is safe. Check each set "
        "with `synreason verify` before you weigh it. The licences of its base model and of its "
        "training data apply.",
    ]
    return "\n\n".join(parts) + "\n"


def _block(value: object) -> str:
    """No line of JSON starts with a backtick, so a prompt can't end the block."""
    return f"```json\n{to_json(value, indent=2)}\n```"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
