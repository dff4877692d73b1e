"""Rewards and verification for teaching language models inorganic synthesis."""

# First, since it must see the modules below being imported.
from . import _moved  # noqa: F401
from .chemistry.equation import Equation, balance
from .chemistry.formula import Formula, FormulaError
from .core.config import Config
from .core.scorer import Score, Scorer
from .core.shortcuts import normalize, score
from .errors import ConfigError, InputError, MissingExtraError, PluginError, SynreasonError
from .parsers.answers.answer import Answer, Status
from .parsers.component import Normalizer, Parser, hookimpl
from .rewards.attempt import Attempt, Candidate
from .rewards.base import Check, Reward, Verdict

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Attempt",
    "Candidate",
    "Check",
    "Config",
    "ConfigError",
    "Equation",
    "Formula",
    "FormulaError",
    "InputError",
    "MissingExtraError",
    "Normalizer",
    "Parser",
    "PluginError",
    "Reward",
    "Score",
    "Scorer",
    "Status",
    "SynreasonError",
    "Verdict",
    "balance",
    "hookimpl",
    "normalize",
    "score",
]
