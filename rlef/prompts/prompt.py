"""A prompt: message templates, and the K and thinking setting they are filled with."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ...chemistry.conditions import Conditions
from ...errors import ConfigError
from ...files.settings import SUFFIXES, nearest, read_settings, validate
from ...files.text import read_text
from ...scoring.asked import MOST_SETS, Asked, format_asked
from .dopants import explaining_dopants

_TEMPLATES = Path(__file__).parent / "templates"
_PLACEHOLDER = re.compile(r"\{(target|k|think|example)\}")
EXAMPLE_SETS = (
    ("BaCO3", "TiO2"),
    ("Ba(NO3)2", "TiO2"),
    ("BaO", "TiO2"),
    ("Ba(OH)2", "TiO2"),
    ("Ba(CH3COO)2", "Ti(OC4H9)4"),
    ("BaCl2", "TiCl4", "NaOH"),
    ("BaO2", "TiO2"),
    ("Ba(NO3)2", "TiO(NO3)2"),
    ("BaC2O4", "TiO2"),
    ("Ba2TiO4", "TiO2"),
)


class Prompt(BaseModel):
    """Templates may hold {target}, {k}, {think} and {example}; other braces stay as they are."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    user: str
    system: str | None = None
    k: int = Field(default=10, ge=1)
    thinking: bool = True

    @field_validator("user", "system")
    @classmethod
    def _without_margins(cls, text: str | None) -> str | None:
        return text and text.strip()

    @model_validator(mode="after")
    def _names_the_target(self) -> "Prompt":
        if "{target}" not in f"{self.system}{self.user}":
            raise ValueError("the template must hold {target}, where the formula goes")
        return self

    @property
    def asks_for_conditions(self) -> bool:
        return format_asked(f"{self.system}{self.user}") == "conditions"

    def asked(self) -> dict[str, Any]:
        """The columns in which a row says what this prompt asks for."""
        return Asked(min(self.k, MOST_SETS), format_asked(f"{self.system}{self.user}"))._asdict()

    def messages(self, target: str) -> list[dict[str, str]]:
        """The chat messages that ask for precursors of `target`."""
        values = {
            "target": target,
            "k": str(self.k),
            "think": "/think" if self.thinking else "/no_think",
            "example": _example(self.k),
        }
        # Users' templates stay as they wrote them.
        user = explaining_dopants(self.user, target) if self.user in _built_in() else self.user
        return [
            {"role": role, "content": _PLACEHOLDER.sub(lambda match: values[match[1]], template)}
            for role, template in (("system", self.system), ("user", user))
            if template
        ]


@lru_cache(maxsize=16)
def _example(k: int) -> str:
    return fenced_answer(EXAMPLE_SETS[:k])


def fenced_answer(sets: Sequence[Sequence[str]]) -> str:
    """`sets` in the format that the built-in prompts ask for."""
    lines = ",\n".join(f"    {json.dumps(each, ensure_ascii=False)}" for each in sets)
    return f"```python\n[\n{lines}\n]\n```"


def fenced_recipes(recipes: Sequence[tuple[Sequence[str], Conditions]]) -> str:
    """Sets with their conditions, in the format that the prompt `conditions` asks for."""
    objects = (
        {"precursors": each, "temperature_c": fired.temperature_c, "atmosphere": fired.atmosphere}
        for each, fired in recipes
    )
    lines = ",\n".join(f"    {json.dumps(each, ensure_ascii=False)}" for each in objects)
    return f"```json\n[\n{lines}\n]\n```"


def prompt_names() -> list[str]:
    return sorted(path.stem for path in _TEMPLATES.glob("*.toml"))


@cache
def _built_in() -> frozenset[str]:
    return frozenset(load_prompt(name).user for name in prompt_names())


def load_prompt(
    source: str | Path | Prompt = "paper", k: int | None = None, thinking: bool | None = None
) -> Prompt:
    """Take a built-in prompt or a template file, with `k` and `thinking` changed where given.

    A TOML, YAML or JSON file holds the fields of `Prompt`; any other file is the user message.
    """
    fields = source.model_dump() if isinstance(source, Prompt) else _read_template(source)
    changes = {key: value for key, value in (("k", k), ("thinking", thinking)) if value is not None}
    where = "prompt" if isinstance(source, Prompt) else f"prompt {source}"
    return validate(Prompt, {**fields, **changes}, where)


def _read_template(source: str | Path) -> dict[str, object]:
    path = _TEMPLATES / f"{source}.toml" if source in prompt_names() else Path(source)
    if not path.is_file():
        raise ConfigError(
            f"prompt {str(source)!r} is neither a file nor built in."
            + nearest(str(source), prompt_names())
        )
    if path.suffix.lower() in SUFFIXES:
        return read_settings(path)
    return {"user": read_text(path)}
