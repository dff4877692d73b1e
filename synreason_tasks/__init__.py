"""`vf-eval synreason-tasks`: verifiers imports a task set by a top-level name."""

from synreason.adapters.environment.verifiers_tools import EpisodeTaskset
from synreason.adapters.verifiers import ChatHarness

__all__ = ["ChatHarness", "EpisodeTaskset"]
