"""What the routes take and return. Checking stops at the first fault, however long the request."""

import json
from itertools import islice
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ...parsers.answers.answer import Status
from ...parsers.replies import was_cut_off

MAX_RECIPES_LENGTH = 200_000
FAULTS_SHOWN = 3


def _capped(value: object) -> object:
    try:
        length = len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if length > MAX_RECIPES_LENGTH:
        raise ValueError(f"longer than the cap of {MAX_RECIPES_LENGTH:,} characters of JSON")
    return value


_Texts = Annotated[list[str], Field(fail_fast=True)]
_Sets = Annotated[list[_Texts | dict[str, Any]], Field(fail_fast=True)]
Messages = Annotated[list[dict[str, Any]], Field(fail_fast=True)]
References = Annotated[
    _Sets | _Texts | str,
    BeforeValidator(_capped),
    Field(
        description="Precursor sets or reference objects; also as JSON text.",
        examples=[[["BaCO3", "TiO2"]]],
    ),
]
AnyTruth = Annotated[
    _Sets | _Texts | dict[str, Any] | str,
    BeforeValidator(_capped),
    Field(description="The references, or an object of references and target; also as JSON text."),
]


class ClosedRequest(BaseModel):
    """Refuses a field that it doesn't know."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_endless_fields(cls, value: Any) -> Any:
        # pydantic would word an error for each one.
        if not isinstance(value, dict) or len(value) <= len(cls.model_fields):
            return value
        unknown = (name for name in value if name not in cls.model_fields)
        kept = (*cls.model_fields, *islice(unknown, FAULTS_SHOWN))
        return {name: value[name] for name in kept if name in value}


class Sample(ClosedRequest):
    completion: str | Messages | dict[str, Any] | None = Field(
        description="The response without its prompt: text, a chat message or a list of them."
    )
    references: References
    target: str | None = None
    experiments: References | None = Field(None, description="As in a prepared dataset's row.")
    precedents: Annotated[str, Field(max_length=MAX_RECIPES_LENGTH)] | None = Field(
        None, description="As in a prepared dataset's row."
    )
    sets_asked: int | None = Field(None, description="As in a prepared dataset's row.")
    answer_format: str | None = Field(None, description="As in a prepared dataset's row.")
    truncated: bool | None = Field(None, description="Whether the engine cut the reply off.")
    finish_reason: str | None = Field(None, description="The engine's, in place of `truncated`.")

    @property
    def was_cut_off(self) -> bool | None:
        said = was_cut_off(self.finish_reason)
        return self.truncated if said is None else said or bool(self.truncated)


class RecipeToVerify(ClosedRequest):
    target: Annotated[str, Field(max_length=MAX_RECIPES_LENGTH)]
    precursors: Annotated[_Texts | str, BeforeValidator(_capped)] = Field(
        description='One set, as a list or as text such as "BaCO3 + TiO2".'
    )
    grams: float | None = Field(None, strict=True, description="Of product; 1 by default.")
    moles: float | None = Field(None, strict=True, description="Of product, in place of grams.")
    volatile: Annotated[_Texts | str, BeforeValidator(_capped)] = Field(
        [], description="Elements that may leave, besides C, H, N and O."
    )


class Result(BaseModel):
    reward: float
    rank: int | None
    status: Status
    components: dict[str, float]
    fingerprint: str


class Results(BaseModel):
    scores: list[Result]


class OpenRlhfRewards(BaseModel):
    rewards: list[float]
    scores: list[float]
    extra_logs: dict[str, list[float]]


class SlimeSample(BaseModel):
    prompt: Any = None
    response: str | None
    label: AnyTruth


class Health(BaseModel):
    status: str = "ok"
    version: str
    config: str
    fingerprint: str


class Refusal(BaseModel):
    detail: str
