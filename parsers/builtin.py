"""Registers the built-in normalizers and parsers, through the hooks that plugins use."""

from collections.abc import Callable

from .abbreviations import Abbreviations
from .component import Normalizer, Parser, hookimpl
from .fenced import Fenced
from .lenient import Lenient
from .names import Names
from .spelling import Spelling
from .verbatim import Verbatim


@hookimpl
def register_normalizers(register: Callable[[type[Normalizer]], None]) -> None:
    for normalizer in (Spelling, Abbreviations, Names, Verbatim):
        register(normalizer)


@hookimpl
def register_parsers(register: Callable[[type[Parser]], None]) -> None:
    register(Fenced)
    register(Lenient)
