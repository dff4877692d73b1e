"""Python's notation for values, which is what pandas leaves in the cells of a CSV file."""

import json
import re
from typing import Any

STRING = r"""(?:"(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+')"""

_ESCAPE = re.compile(r"""\\(?:[\\'"nrt]|x[\da-f]{2}|u[\da-f]{4}|U00(?:0[\da-f]|10)[\da-f]{4})""")
_AS_JSON = {"None": "null", "nan": "null", "True": "true", "False": "false"}
_NOT_JSON = re.compile(
    rf"""
      (?P<string>{STRING}) | (?P<unclosed>["'].*)
    | (?P<word>{"|".join(_AS_JSON)})
    | (?P<gap>(?<=\}})\s++(?=\{{))       # NumPy puts no commas between items
    | array\( | ,\s*+dtype=object\)
    """,
    re.VERBOSE | re.DOTALL,
)
_OBJECT = re.compile(r"""\s*+(?:\[[^{]*+)?\{\s*+["']""")


def unquote(string: str) -> str:
    """What a quoted string holds. As in Python, an unknown escape keeps its backslash."""
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), string[1:-1])


def decode_objects(text: str) -> Any:
    """What a cell with objects in it spells as JSON, Python or NumPy. Other text comes back."""
    if not _OBJECT.match(text):
        return text
    try:
        try:
            return json.loads(text)
        except ValueError:
            return json.loads(_NOT_JSON.sub(_respell, text))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode_messages(text: str) -> list[dict[str, Any]] | None:
    """The chat messages that a cell spells out as JSON, Python or NumPy; None for other text."""
    try:
        value = decode_objects(text)
    except ValueError:
        return None
    messages = value if isinstance(value, list) else [value]
    return messages if all(map(_is_message, messages)) else None


def _respell(token: re.Match[str]) -> str:
    if token["string"]:
        return json.dumps(unquote(token[0]))
    if token["word"]:
        return _AS_JSON[token[0]]
    return "," if token["gap"] else token["unclosed"] or ""


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and ("content" in value or value.get("role") == "assistant")
