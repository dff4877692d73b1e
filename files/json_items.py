"""The items of one list inside a JSON file too large to hold."""

from collections.abc import Iterator
from typing import Any

import ijson

from ..errors import InputError
from .source import Source, joined
from .text import MAX_ROW_CHARACTERS, ROW_TOO_LARGE, TextReader

# ijson reads an unfinished string anew with each block, so they are large.
_BLOCK = 1 << 20


def json_items(source: Source, prefix: str, encoding: str | None = None) -> Iterator[Any]:
    """`prefix` is ijson's path to the items, such as "reactions.item". Raises ijson's errors."""
    text, count, held = TextReader(source, encoding), 0, 0

    def blocks() -> Iterator[bytes]:
        nonlocal held
        while block := text.read(_BLOCK):
            if held > MAX_ROW_CHARACTERS:
                raise InputError(f"{source.name}, item {count + 1}: {ROW_TOO_LARGE}")
            held += len(block)
            yield block.encode()

    options = {"multiple_values": True, "use_float": True, "buf_size": _BLOCK}
    for item in ijson.items(joined(blocks()), prefix, **options):
        count, held = count + 1, 0
        yield item
