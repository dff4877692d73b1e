"""A tokenizer for small models, with one token for each known precursor.

A set then costs a token a precursor, yet it decodes to the fenced list that any reward reads.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from ....chemistry.conditions import Conditions
from ....chemistry.elements import SYMBOLS

_PAD, _END, _UNKNOWN = "<pad>", "<end>", "<unknown>"
_MARKS = _ASK, _OPEN, _NEXT, _CLOSE = "=>", "```python\n[[", "], [", "]]\n```"
_OBJECT_MARKS = '```json\n[{"precursors": [', ', {"precursors": [', "]\n```"
# A target is read as its elements alone, each where it is last written. With amounts and repeats
# in the way, a model of this size takes far longer to learn to walk through them.
_ELEMENT = r"([A-Z][a-z]?+)(?![^=]*\1(?![a-z]))"
_TOKEN = "|".join(['"[^"]*"', *map(re.escape, _MARKS), _ELEMENT])
_CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '" + _ASK + "' }}{% endfor %}"
)


def build_tokenizer(precursors: Iterable[str], conditions: Iterable[Conditions] = ()) -> Any:
    tokens = [_PAD, _END, _UNKNOWN, *_MARKS, *sorted(SYMBOLS), *map(precursor_token, precursors)]
    if firings := sorted({token for each in conditions for token in _firing_tokens(each)}):
        tokens += [*_OBJECT_MARKS, *firings]
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(tokens)}, _UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    # The commas within a set cost no token: they are put back between adjacent quotes.
    tokenizer.decoder = decoders.Sequence([decoders.Fuse(), decoders.Replace('""', '", "')])
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=tokenizer,
        pad_token=_PAD,
        eos_token=_END,
        unk_token=_UNKNOWN,
        padding_side="left",
        model_input_names=["input_ids", "attention_mask"],
        chat_template=_CHAT_TEMPLATE,
    )


def precursor_token(precursor: str) -> str:
    return json.dumps(precursor, ensure_ascii=False)


def encode_lesson(
    tokenizer: Any,
    target: str,
    sets: Sequence[Sequence[str]],
    conditions: Sequence[Conditions] = (),
) -> tuple[list[int], list[int]]:
    """The tokens of the question and of its answer."""
    listed = _NEXT.join(", ".join(map(precursor_token, each)) for each in sets)
    encode = tokenizer.backend_tokenizer.encode
    if not conditions:
        return encode(target + _ASK).ids, encode(_OPEN + listed + _CLOSE + _END).ids
    opening, between, closing = _OBJECT_MARKS
    tokens: list[str] = []
    for each, fired in zip(sets, conditions, strict=True):
        tokens += [between if tokens else opening, *map(precursor_token, each)]
        tokens += _firing_tokens(fired)
    return encode(target + _ASK).ids, tokenizer.convert_tokens_to_ids([*tokens, closing, _END])


def _firing_tokens(fired: Conditions) -> tuple[str, str]:
    return f'], "temperature_c": {fired.temperature_c}', f', "atmosphere": "{fired.atmosphere}"}}'
