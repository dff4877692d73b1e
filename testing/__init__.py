"""Hypothesis strategies and conformance tests for plugin authors."""

from ..extras import require

require("hypothesis", "testing")

from .answers import Case, completions, garbled_text, precursor_sets  # noqa: E402
from .conformance import check_normalizer, check_parser, check_reward  # noqa: E402
from .substances import formulas, spellings  # noqa: E402

__all__ = [
    "Case",
    "check_normalizer",
    "check_parser",
    "check_reward",
    "completions",
    "formulas",
    "garbled_text",
    "precursor_sets",
    "spellings",
]
