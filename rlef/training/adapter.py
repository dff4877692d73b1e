"""Makes a trainer's LoRA adapter a folder that `synreason predict` needs no options for."""

from pathlib import Path

from ...files.text import read_json
from ...files.writing import write_json
from ..generation.model_folder import save_defaults
from .recipe import Recipe
from .run_folder import RunFolder


def describe_adapter(folder: Path, recipe: Recipe, run: RunFolder) -> None:
    config = folder / "adapter_config.json"
    # A relative path, so that the run's folder can be moved.
    base = run.base_model(recipe)
    base = f"../{run.start.name}" if base == str(run.start) else base
    write_json(config, read_json(config) | {"base_model_name_or_path": base})
    save_defaults(folder, recipe.template(), recipe.sampling())
