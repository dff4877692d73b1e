"""A prompt: message templates, and the K and thinking setting they are filled with."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ...chemistry.conditions import Conditions
from ...chemistry.formula import Doped, FormulaError
from ...errors import ConfigError
from ...files.settings import SUFFIXES, nearest, read_settings, validate
from ...files.text import read_text
from ...parsers.formula_reader import DEFAULT_READER
from ...scoring.asked import MOST_SETS, Asked, format_asked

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
    def asked(self) -> Asked:
        """What it asks for. Each row that is made with it says so in columns of these names."""
        return Asked(min(self.k, MOST_SETS), format_asked(f"{self.system}{self.user}"))

    def messages(self, target: str) -> list[dict[str, str]]:
        """The chat messages that ask for precursors of `target`."""
        values = {
            "target": target,
            "k": str(self.k),
            "think": "/think" if self.thinking else "/no_think",
            "example": _example(self.k),
        }
        # Users' templates stay as they wrote them.
        user = _explaining_dopants(self.user, target) if self.user in _built_in() else self.user
        return [
            {"role": role, "content": _PLACEHOLDER.sub(lambda match: values[match[1]], template)}
            for role, template in (("system", self.system), ("user", user))
            if template
        ]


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


def prompt_names() -> list[str]:
    return sorted(path.stem for path in _TEMPLATES.glob("*.toml"))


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


@lru_cache(maxsize=8192)
def dopants_in_words(target: str) -> str:
    """`Eu and Dy`, or nothing for a target without dopants."""
    with suppress(FormulaError):
        if ":" in target:
            material = DEFAULT_READER.read_target(target, quiet=True).material
            return " and ".join(material.dopants) if isinstance(material, Doped) else ""
    return ""


def _explaining_dopants(message: str, target: str) -> str:
    """A line after the message's first, since not every model knows the colon of `Y2O3:Eu`."""
    if not (dopants := dopants_in_words(target)):
        return message
    first, *rest = message.split("\n")
    note = f"The target is doped with {dopants}, which each set must supply too."
    return "\n".join([first, note, *rest])


@lru_cache(maxsize=16)
def _example(k: int) -> str:
    return fenced_answer(EXAMPLE_SETS[:k])


@cache
def _built_in() -> frozenset[str]:
    return frozenset(load_prompt(name).user for name in prompt_names())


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
