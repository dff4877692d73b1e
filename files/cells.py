"""What people and pandas put in one cell: precursor sets, and lists or objects spelled as text."""

import json
import math
import re
from typing import Any

from ..errors import InputError
from .text import excerpt

_ADVICE = 'Write it as JSON, such as [["BaCO3", "TiO2"], ["BaO", "TiO2"]]'
_OPENING, _CLOSING = "([{\uff08", ")]}\uff09"
_SEPARATORS = {"\uff0c": ",", "\u3001": ",", "\uff1b": ";", "\uff0b": "+"}
# Of two kinds in one cell, the earlier parts the sets and the later their precursors.
_LOOSEST_FIRST = "|\n;,+"
_DIGIT_COMMA = re.compile(r"\d,\d")
_JOINED_TOKEN = re.compile(
    r"""
      \\. | &\#?\w{1,8};                # LaTeX's \, and HTML's &middot;
    | (?<=\d),(?=\d)                    # a decimal comma, or 1,2-propanediol
    | (?<=[^\s+])\+(?=%|[ ]*[,;|+]|$)   # a charge, or 99+%
    | (?P<bracket>[][(){}\uff08\uff09])
    | (?P<separator>[|\n;,+\uff0c\u3001\uff1b\uff0b])
    """,
    re.VERBOSE,
)
_WRAPPED_LINE = re.compile(r"(?<=[,;+|])[ \t]*\n|\n(?=[ \t]*[+|])")
_AND = re.compile(r"(?:^|\s)and\s")
_STRING = r"""(?:"(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+')"""
_QUOTED_LIST = re.compile(
    r"""(?>[\[({\s]|array\(|list\(|(?:None|[\])]),)*+(?:["'\u201c\u2018]|[\])}\s]+$)"""
)
_LIST_TOKEN = re.compile(
    rf"""
      (?P<open>[\[({{]) | (?P<close>[\])}}])
    | (?P<string>{_STRING}) | (?P<null>None|nan)
    | [\u201c\u2018](?P<curly>[^\u201d\u2019]*)[\u201d\u2019]
    | (?P<call>array\(|list\()          # how pandas writes NumPy's arrays to CSV
    | dtype=[\w'<]+ | [\s,;]+
    """,
    re.VERBOSE,
)

_ESCAPE = re.compile(r"""\\(?:[\\'"nrt]|x[\da-f]{2}|u[\da-f]{4}|U00(?:0[\da-f]|10)[\da-f]{4})""")
_AS_JSON = {"None": "null", "nan": "null", "True": "true", "False": "false"}
_NOT_JSON = re.compile(
    rf"""
      (?P<string>{_STRING}) | (?P<unclosed>["'].*)
    | (?P<word>{"|".join(_AS_JSON)})
    | (?P<gap>(?<=\}})\s++(?=\{{))       # NumPy puts no commas between items
    | array\( | ,\s*+dtype=object\)
    """,
    re.VERBOSE | re.DOTALL,
)
_OBJECT = re.compile(r"""\s*+(?:\[[^{]*+)?\{\s*+["']""")


def is_empty(value: object) -> bool:
    """Whether a cell holds nothing. pandas marks that with NaN."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


def read_set(value: object) -> list[str]:
    """One precursor set, from a list or from text."""
    sets = read_sets(value)
    if len(sets) > 1:
        raise InputError(f"{excerpt(value)} holds {len(sets)} precursor sets where one belongs")
    return sets[0] if sets else []


def read_sets(value: object) -> list[list[str]]:
    """Precursor sets, from a list of lists, a flat list (one set) or text."""
    if not isinstance(value, list) and is_empty(value):
        return []
    if isinstance(value, str):
        text = value.strip()
        value = _decode_list(text)
        if value is None:
            return _joined_sets(text)
    items = _as_list(value)
    if items is None:
        raise InputError(f"{excerpt(value)} is not a list of precursors. {_ADVICE}")
    sets = [_as_list(item) for item in items]
    if all(entries is None for entries in sets):
        return _flat_sets([_entry(item) for item in items])
    for item, entries in zip(items, sets, strict=True):
        if entries is None and not is_empty(item):
            raise InputError(f"{excerpt(value)} mixes sets with lone precursors. {_ADVICE}")
    return [[e if type(e) is str else _entry(e) for e in entries or ()] for entries in sets]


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


def _as_list(value: object) -> list[object] | None:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return value
    return list(value) if isinstance(value, tuple | set | frozenset) else None


def _entry(value: object) -> str:
    """Nulls and numbers are left for the formula reader to refuse: a model may have put them."""
    if isinstance(value, dict) or _as_list(value) is not None:
        raise InputError(f"{excerpt(value)} stands where one precursor belongs. {_ADVICE}")
    return "" if is_empty(value) else str(value)


def _flat_sets(entries: list[str]) -> list[list[str]]:
    """A flat list is one set, unless each item is itself joined: ["A + B", "C + D"]."""
    if not entries:
        return []
    if all(_split(entry)[1] for entry in entries):
        return [read_set(entry) for entry in entries]
    if any(" + " in entry for entry in entries):
        raise InputError(f"{excerpt(entries)} could be one set or several. {_ADVICE}")
    return [entries]


def _decode_list(text: str) -> object:
    """The list in JSON's, Python's or NumPy's notation; None if the text has no such look."""
    if text.startswith("["):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    if not _QUOTED_LIST.match(text):
        return None
    # Not ast.literal_eval, which would fuse NumPy's ['BaO' 'TiO2'] into one string.
    stack: list[tuple[list[object], bool]] = [([], False)]
    position = 0
    while position < len(text) and len(stack) < 8:
        token = _LIST_TOKEN.match(text, position)
        if token is None or (token.lastgroup == "close" and len(stack) == 1):
            break
        position = token.end()
        if token.lastgroup in ("open", "call"):
            stack.append(([], token.lastgroup == "call"))
        elif token.lastgroup == "close":
            items, is_call = stack.pop()
            stack[-1][0].extend(items if is_call else [items])
        elif token.lastgroup == "string":
            stack[-1][0].append(_unquote(token[0]))
        elif token.lastgroup:
            stack[-1][0].append(token["curly"])
    if position < len(text) or len(stack) > 1:
        fault = f"at {excerpt(text[position:], 20)}" if text[position:] else "at its end"
        raise InputError(f"the list {excerpt(text)} is broken {fault}. {_ADVICE}")
    items = stack[0][0]
    return items[0] if len(items) == 1 and isinstance(items[0], list) else items


def _split(text: str, only: str = _LOOSEST_FIRST) -> tuple[list[str], list[str]]:
    """The parts between separators outside brackets, and the kinds found, loosest first."""
    parts, kinds, start, depth = [], set(), 0, 0
    for token in _JOINED_TOKEN.finditer(text):
        if token.lastgroup == "bracket":
            depth += 1 if token[0] in _OPENING else -1
        elif token.lastgroup == "separator" and depth == 0:
            kind = _SEPARATORS.get(token[0], token[0])
            if kind not in only:
                continue
            part = text[start : token.start()].strip()
            start = token.end()
            if part or kind == "+":
                parts.append(part)
                kinds.add(kind)
    last = text[start:].strip()
    if last or text.rstrip().endswith("+"):
        parts.append(last)
    return parts, sorted(kinds, key=_LOOSEST_FIRST.index) if len(parts) > 1 else []


def _unwrap(text: str) -> str | None:
    """What a bracket around the whole text holds; None for "(NH4)2SO4" and the like."""
    depth = 0
    for position, character in enumerate(text, 1):
        depth += (character in _OPENING) - (character in _CLOSING)
        if depth <= 0:
            return text[1:-1].strip() if 1 < position == len(text) else None
    return None


def _joined_sets(text: str) -> list[list[str]]:
    if sum(map(text.count, _OPENING)) != sum(map(text.count, _CLOSING)):
        raise InputError(f"the brackets in {excerpt(text)} don't pair up")
    text = _unwrap(text) or text
    text = _WRAPPED_LINE.sub(" ", text).strip(" \n,;|")
    parts, kinds = _split(text)
    if not parts:
        return []
    unclear = InputError(f"{excerpt(text)} could be one set or several. {_ADVICE}")
    groups = [_unwrap(part) for part in parts]
    bracketed = [_entries(group) for group in groups if group is not None]
    if len(bracketed) == len(parts) or any(len(entries) > 1 for entries in bracketed):
        # "[Cu(acac)2], [Fe(acac)3]" may be two complexes, or two sets of one.
        if len(bracketed) < len(parts) or (kinds and max(map(len, bracketed)) < 2):
            if kinds == ["+"]:
                return [parts]
            raise unclear
        return bracketed
    if len(kinds) < 2 and kinds != ["|"]:
        return [_entries(text)]
    sets = [_entries(part) for part in _split(text, kinds[0])[0]]
    sizes = [len(entries) for entries in sets]
    # A bar always parts sets; other separators only when no precursor would be left on its own.
    if (max(sizes) if kinds[0] == "|" else min(sizes)) < 2:
        raise unclear
    return sets


def _entries(text: str) -> list[str]:
    parts, kinds = _split(text)
    if len(kinds) > 1:
        raise InputError(f"{excerpt(text)} mixes {kinds[0]!r} and {kinds[1]!r}. {_ADVICE}")
    if "" in parts:
        raise InputError(f"{excerpt(text)} has a plus sign with no precursor beside it")
    if kinds in ([], [","]) and _DIGIT_COMMA.search(re.sub(r"\([^()]*\)", "", text)):
        raise InputError(
            f"in {excerpt(text)}, a comma between digits could be a decimal comma or a separator."
            " Use a decimal point, or join the precursors with plus signs"
        )
    return [entry.strip() for part in parts for entry in _AND.split(part) if entry.strip()]


def _unquote(string: str) -> str:
    """What a quoted string holds. As in Python, an unknown escape keeps its backslash."""
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), string[1:-1])


def _respell(token: re.Match[str]) -> str:
    if token["string"]:
        return json.dumps(_unquote(token[0]))
    if token["word"]:
        return _AS_JSON[token[0]]
    return "," if token["gap"] else token["unclosed"] or ""


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and ("content" in value or value.get("role") == "assistant")
