"""Rewards and verification for teaching language models inorganic synthesis."""

from .config import Config
from .errors import ConfigError, InputError, MissingExtraError, PluginError, SynreasonError
from .parsers.answer import Answer, Status
from .parsers.component import Normalizer, Parser, hookimpl
from .parsers.formula import Formula, FormulaError
from .rewards.attempt import Attempt, Candidate
from .rewards.base import Check, Reward, Verdict
from .rewards.equation import Equation, balance
from .scorer import Score, Scorer
from .shortcuts import normalize, score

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
