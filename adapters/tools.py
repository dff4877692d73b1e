"""Tools that a model can call while it answers. The docstring of `verify` is its prompt."""

import functools
import re
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..files.text import excerpt
from ..files.writing import to_json
from ..lab import shortcuts
from ..scoring.scorer import Scorer
from .scoring import ScorerSource

__all__ = ["make_verify", "verify"]

_MAX_ARGUMENT_LENGTH = 10_000
# A reply comes out of the rollout's tokens.
_MAX_REASON_LENGTH = 300
# What starts a chat template's tokens, as in <|im_end|>, [/INST], [TOOL_RESULTS], [e~[ and ]~b].
_MARKUP = re.compile(r"[<~◁]|\[(?=[/|]|[A-Za-z_]{3,}\])")
_USAGE = 'Call verify with, for example, {"target": "BaTiO3", "precursors": ["BaCO3", "TiO2"]}'


def verify(target: str, precursors: list[str]) -> str:
    """Check that precursors can make an inorganic material: elements, charges and balance.

    Args:
        target: The formula of the material to make, such as BaTiO3.
        precursors: One set of starting materials, as formulas, such as ["BaCO3", "TiO2"].

    Returns:
        JSON that says whether the set passed, with its faults or its balanced equation.
    """
    return _reply(None, target, precursors)


def make_verify(config: ScorerSource) -> Callable[[str, list[str]], str]:
    """`verify`, reading formulas as a preset, a config or a `Scorer` does."""
    scorer = config if isinstance(config, Scorer) else Scorer(config)

    @functools.wraps(verify)
    def own_verify(target: str, precursors: list[str]) -> str:
        return _reply(scorer, target, precursors)

    return own_verify


def without_tokens(reply: str) -> str:
    """The same JSON. It may quote the model, which must not get a token into the tool's turn."""
    return _MARKUP.sub(lambda found: f"\\u{ord(found[0]):04x}", reply)


def _reply(scorer: Scorer | None, target: object, precursors: object) -> str:
    reply: dict[str, Any]
    try:
        result = shortcuts.verify(*_arguments(target, precursors), scorer=scorer)
    except InputError as error:
        reply = {"passed": False, "error": _short(str(error))}
    else:
        details = {
            "faults": {name: _short(reason) for name, reason in result.faults.items()},
            "equation": result.equation and str(result.equation),
            "note": _short(result.warning or ""),
        }
        reply = {"passed": result.passed} | {key: item for key, item in details.items() if item}
    return without_tokens(to_json(reply))


def _arguments(target: object, precursors: object) -> tuple[str, str | list[str]]:
    """Nothing checks a model's arguments against the type hints."""
    if not isinstance(target, str):
        raise InputError(f"target must be one formula as text, not {excerpt(target)}. {_USAGE}")
    if isinstance(precursors, str):
        entries: str | list[str] = precursors
    elif isinstance(precursors, list | tuple) and all(isinstance(p, str) for p in precursors):
        entries = list(precursors)
    else:
        shown = excerpt(precursors)
        raise InputError(f"precursors must be one flat list of formulas, not {shown}. {_USAGE}")
    if len(target) + len(entries) + sum(map(len, entries)) > _MAX_ARGUMENT_LENGTH:
        raise InputError(f"the arguments are too long. {_USAGE}")
    return target, entries


def _short(text: str) -> str:
    return text if len(text) <= _MAX_REASON_LENGTH else text[:_MAX_REASON_LENGTH] + "..."
