"""Rewards and verification for teaching language models inorganic synthesis."""

from .chemistry.conditions import Conditions
from .chemistry.equation import Equation
from .chemistry.formula import Formula, FormulaError
from .component import hookimpl
from .errors import ConfigError, InputError, MissingExtraError, PluginError, SynreasonError
from .lab.shortcuts import balance, verify
from .lab.triage import Triage, triage
from .lab.verification import Verification
from .parsers.answers.answer import Answer, Status
from .parsers.base import Normalizer, Parser
from .parsers.formula_reader import FormulaReader, normalize
from .rewards.attempt import Attempt, Candidate
from .rewards.base import Check, Reward, Synthesis, Verdict
from .rewards.energy_sources import EnergySource
from .scoring.config import Config
from .scoring.explanation import Explanation
from .scoring.references import Reference
from .scoring.scorer import Score, Scorer
from .scoring.shortcuts import explain, score
from .tables.reader import TableReader
from .tables.scoring import score_rows

__version__ = "0.2.0"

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
    "FormulaReader",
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
    "Synthesis",
    "TableReader",
    "Triage",
    "Verdict",
    "Verification",
    "balance",
    "explain",
    "hookimpl",
    "normalize",
    "score",
    "score_rows",
    "triage",
    "verify",
]
