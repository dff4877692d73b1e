"""The base class of everything that a plugin can register."""

from typing import Any, ClassVar

import pluggy
from pydantic import BaseModel, ConfigDict, Field, model_validator

hookimpl = pluggy.HookimplMarker("synreason")


class Settings(BaseModel):
    """Keys that a user writes, of which an unknown one is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Component(Settings):
    """A named step whose fields are its validated options, and whose docstring is its help."""

    name: ClassVar[str]


class ScoringComponent(Component):
    """One that decides rewards, and so is part of a scorer's fingerprint."""

    # Raise it when the same options come to give other results.
    revision: ClassVar[int] = 1


class Choice(Settings):
    """A registered component and its options. A bare name stands for `{name: …}`."""

    name: str
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value
