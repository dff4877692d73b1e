"""Completions for targets. These names are what a plugin's back end is written with."""

from ..prompts.prompt import Prompt
from .backend import Backend, Reply, Sampling

__all__ = ["Backend", "Prompt", "Reply", "Sampling"]
