"""The fields of a request that a server refuses, as OpenAI's own does several of ours."""

import re
from collections.abc import Collection, Mapping
from typing import Any

_REFUSAL = re.compile(r"unsupported|unrecogni[sz]ed|unknown|not (?:supported|permitted)", re.I)
_FIELD = re.compile(r"\b(?:chat_template_kwargs|max_tokens|temperature|top_p|seed)\b")
_CONSEQUENCES = {
    "chat_template_kwargs": "the model thinks, or doesn't, as it does by default",
    "temperature": "replies are drawn at the server's own temperature",
    "seed": "the same request may get another reply",
}


def refused_field(error: str, sent: Mapping[str, Any]) -> str | None:
    """The field of ours that the text of an error calls unsupported."""
    named = _FIELD.findall(error) if _REFUSAL.search(error) else ()
    return next((field for field in named if field in sent), None)


class Refusals:
    """What one server has refused so far. Only `unasked` fields, our defaults, are given up."""

    def __init__(self, unasked: Collection[str] = ()) -> None:
        self._unasked = unasked
        self._fields: set[str] = set()

    def give_way(self, field: str) -> bool:
        """Stop sending the field, unless that would lose what the user asked for."""
        if field == "max_tokens" or field in self._unasked:
            self._fields.add(field)
        return field in self._fields

    def adapted(self, body: Mapping[str, Any]) -> dict[str, Any]:
        kept = {field: value for field, value in body.items() if field not in self._fields}
        if "max_tokens" in body and "max_tokens" not in kept:
            kept.setdefault("max_completion_tokens", body["max_tokens"])
        return kept

    def departures(self) -> list[str]:
        return [
            f"The server refuses `{field}`, so it is left out: {consequence}."
            for field, consequence in _CONSEQUENCES.items()
            if field in self._fields
        ]
