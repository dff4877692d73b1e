"""Normalizers and answer parsers. These two are for a plugin's parser to wrap or subclass."""

from .answers.fenced import Fenced
from .answers.lenient import Lenient

__all__ = ["Fenced", "Lenient"]
