"""Episodes with the literature and the lab, for any agentic trainer."""

from .episode import TOOLS, SynthesisEnv, call_tool

__all__ = ["TOOLS", "SynthesisEnv", "call_tool"]
