"""Registers the built-in normalizers and parsers, through the hooks that plugins use."""

from collections.abc import Callable

from ..component import hookimpl
from .answers.fenced import Fenced, WithConditions
from .answers.lenient import Lenient
from .base import Normalizer, Parser
from .formulas.abbreviations import Abbreviations
from .formulas.names import Names
from .formulas.spelling import Spelling
from .formulas.verbatim import Verbatim


@hookimpl
def register_normalizers(register: Callable[[type[Normalizer]], None]) -> None:
    for normalizer in (Spelling, Abbreviations, Names, Verbatim):
        register(normalizer)


@hookimpl
def register_parsers(register: Callable[[type[Parser]], None]) -> None:
    for parser in (Fenced, Lenient, WithConditions):
        register(parser)
