"""A config's terms and constraints, built and weighted."""

from typing import NamedTuple

from ..errors import ConfigError
from ..rewards.base import Check, Reward
from .config import Choice, Config
from .registry import Registry


class WeightedTerm(NamedTuple):
    label: str
    reward: Reward
    weight: float
    is_tie_breaker: bool


def build_constraint(registry: Registry, choice: Choice) -> Check:
    reward = registry.rewards.build(choice.name, choice.options)
    if not isinstance(reward, Check):
        raise ConfigError(f"constraints: {choice.name!r} judges no single set; list it under terms")
    return reward


def build_terms(registry: Registry, config: Config) -> tuple[WeightedTerm, ...]:
    # The smallest step between ranks is 1/(K(K-1)), so all tie-breakers together can't bridge it.
    rank_weight = sum(term.weight for term in config.terms if term.name == "reciprocal_rank")
    budget = (abs(rank_weight) or 1) / max(config.k, 10) ** 2
    total = sum(term.weight for term in config.tie_breakers)
    return tuple(
        WeightedTerm(
            term.label or term.name,
            registry.rewards.build(term.name, term.options),
            budget * term.weight / total if is_tie_breaker else term.weight,
            is_tie_breaker,
        )
        for terms, is_tie_breaker in ((config.terms, False), (config.tie_breakers, True))
        for term in terms
    )
