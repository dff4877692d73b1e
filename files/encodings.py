"""A file's bytes as UTF-8, from the encoding that is named or that charset-normalizer finds."""

import codecs
from collections.abc import Iterator

from ..errors import InputError
from .source import HEAD_BYTES, Source


def utf8_blocks(source: Source, encoding: str | None) -> Iterator[bytes]:
    """Unless it is named, the encoding is that of the first block that is not plain ASCII."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    line, block = 1, b"-"
    while block:
        block = source.stream.read(HEAD_BYTES)
        if decoder is None and (_is_wide(block) or not block.isascii()):
            block += source.stream.read(4)  # the rest of a character that the block cuts
            decoder = codecs.getincrementaldecoder(_found(block))()
        try:
            plain = decoder.decode(block, final=not block).encode() if decoder else block
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            cause = f"not {encoding}" if encoding else "unknown, or UTF-8 or UTF-16 text is damaged"
            raise InputError(
                f"{source.name}, line {line}: the encoding is {cause}. Save the file as UTF-8"
                ' (in Excel, "CSV UTF-8"), or name its encoding with --encoding'
            ) from None
        line += plain.count(b"\n")
        yield plain


def _found(block: bytes) -> str:
    from charset_normalizer import from_bytes

    # Offered all at once, it takes Li₂CO₃ in UTF-8 for Windows-1252, and short files for UTF-16.
    narrow = "cp1252" if block.decode(errors="ignore").isascii() else "utf_8"
    unmarked = ["utf_16_le", "utf_16_be"] if _is_wide(block) else [narrow]
    best = from_bytes(block, cp_isolation=["utf_16", "utf_32", *unmarked]).best()
    return best.encoding if best else "utf_8"


def _is_wide(block: bytes) -> bool:
    return block.count(0) * 4 > len(block)
