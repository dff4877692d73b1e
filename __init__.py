"""Rewards and verification for teaching language models inorganic synthesis."""

# First, since it must see the modules below being imported.
from . import _moved  # noqa: F401
from .chemistry.conditions import Conditions
from .chemistry.equation import Equation
from .chemistry.formula import Formula, FormulaError
from .core.config import Config
from .core.explanation import Explanation
from .core.references import Reference
from .core.scorer import Score, Scorer
from .core.shortcuts import balance, explain, normalize, score, score_rows, verify
from .core.table_reader import TableReader
from .core.verification import Verification
from .errors import ConfigError, InputError, MissingExtraError, PluginError, SynreasonError
from .parsers.answers.answer import Answer, Status
from .parsers.component import Normalizer, Parser, hookimpl
from .rewards.attempt import Attempt, Candidate
from .rewards.base import Check, Reward, Verdict
from .rewards.checks.energies import EnergySource

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Attempt",
    "Candidate",
    "Check",
    "Conditions",
    "Config",
    "ConfigError",
    "EnergySource",
    "Equation",
    "Explanation",
    "Formula",
    "FormulaError",
    "InputError",
    "MissingExtraError",
    "Normalizer",
    "Parser",
    "PluginError",
    "Reference",
    "Reward",
    "Score",
    "Scorer",
    "Status",
    "SynreasonError",
    "TableReader",
    "Verdict",
    "Verification",
    "balance",
    "explain",
    "hookimpl",
    "normalize",
    "score",
    "score_rows",
    "verify",
]
