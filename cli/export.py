"""`synreason export`: a trained model as a folder to deploy."""

from pathlib import Path

import click

from ..rlef.training.exporting import PRECISIONS, Precision, export
from .output import note

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("export")
@click.argument("run", type=_FOLDER)
@click.option("--out", type=_FOLDER, required=True, help="A new folder for the model.")
@click.option(
    "--precision",
    type=click.Choice(PRECISIONS, case_sensitive=False),
    default="bf16",
    show_default=True,
    help="fp8 and awq need the extra 'quantize'.",
)
@click.option("--data", type=_FOLDER, help="The run's dataset, if it has moved. AWQ needs it.")
def command(run: Path, out: Path, precision: Precision, data: Path | None) -> None:
    """Merge a run's adapter into a model folder that transformers and vLLM load.

    RUN is the folder of a finished `synreason train`. The model takes its prompt and sampling with
    it, and a model card with the run's figures.
    """
    export(run, out, precision, data)
    size = sum(each.stat().st_size for each in out.glob("*.safetensors"))
    note(f"Wrote {out}, with {size / 1e6:,.1f} MB of weights.")
