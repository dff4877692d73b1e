"""What the back ends that load a model themselves have in common."""

from typing import Any

from pydantic import Field

from ....parsers.answers.reasoning import open_marker
from ..backend import Backend
from ..model_folder import Weights


class LocalBackend(Backend):
    model: str = Field(min_length=1, description="a name on the hub, or a model or adapter folder")
    adapter: str | None = Field(default=None, description="a LoRA adapter's folder")

    def weights(self) -> Weights:
        return Weights.locate(self.model, self.adapter)

    def identity(self) -> dict[str, Any]:
        return {"weights_checksum": self.weights().checksum()}


def opening_tag(rendered_prompt: str) -> str:
    """The tag that some chat templates open for the model.

    Without it, reasoning that was cut off would look like an answer.
    """
    return open_marker(rendered_prompt)
