"""A tokenizer for small models, with one token for each known precursor.

A set then costs a token a precursor, yet it decodes to the fenced list that any reward reads.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from ....chemistry.elements import SYMBOLS

_PAD, _END, _UNKNOWN = "<pad>", "<end>", "<unknown>"
_MARKS = _ASK, _OPEN, _NEXT, _CLOSE = "=>", "```python\n[[", "], [", "]]\n```"
# A target is read as its elements alone, each where it is last written. With amounts and repeats
# in the way, a model of this size takes far longer to learn to walk through them.
_ELEMENT = r"([A-Z][a-z]?+)(?![^=]*\1(?![a-z]))"
_TOKEN = "|".join(['"[^"]*"', *map(re.escape, _MARKS), _ELEMENT])
_CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '" + _ASK + "' }}{% endfor %}"
)


def build_tokenizer(precursors: Iterable[str]) -> Any:
    tokens = [_PAD, _END, _UNKNOWN, *_MARKS, *sorted(SYMBOLS), *map(precursor_token, precursors)]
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
    tokenizer: Any, target: str, sets: Sequence[Sequence[str]]
) -> tuple[list[int], list[int]]:
    """The tokens of the question and of its answer."""
    listed = _NEXT.join(", ".join(map(precursor_token, each)) for each in sets)
    encode = tokenizer.backend_tokenizer.encode
    return encode(target + _ASK).ids, encode(_OPEN + listed + _CLOSE + _END).ids
