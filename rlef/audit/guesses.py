"""Blind guesses at the temperature and the atmosphere, each attached to the right set."""

import json
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ...chemistry.conditions import ATMOSPHERES
from ...errors import InputError
from ...scoring.references import states_conditions
from ...scoring.scorer import Scorer
from ..baseline.suggesting import Baseline
from ..dataset.examples import Example
from .plays import after_reasoning
from .signal import TIE

_CONSTANTS = range(500, 1700, 100)
_SCATTER = (0, 200, -200, 400, -400)

# A temperature and an atmosphere as a model might write them, which may be several of each.
_Guess = tuple[object, object]


def play_guesses(
    scorer: Scorer, train: Sequence[Example], examples: Sequence[Example]
) -> dict[str, dict[str, Any]]:
    """What each way of guessing adds to a hit's reward, on the targets with known conditions.

    A constant pays if it earns as much as the baseline's guess for each target, and a scatter if
    it earns more than the constant alone.
    """
    played = [each for each in examples if states_conditions(each.experiments)]
    if not played:
        raise InputError("no recipe states its conditions, and the reward pays for them")

    def added(guesses: Sequence[Sequence[_Guess]]) -> float:
        pairs = zip(played, guesses, strict=True)
        return fmean(_reward(scorer, *pair) - _reward(scorer, pair[0], []) for pair in pairs)

    def everywhere(*guesses: _Guess) -> float:
        return added([guesses] * len(played))

    baseline = Baseline(train, scorer)
    informed = (baseline.conditions(each.target) for each in played)
    honest = added([[(each.temperature_c, each.atmosphere)] for each in informed])
    degrees = max(_CONSTANTS, key=lambda each: everywhere((each, None)))
    gas = max(ATMOSPHERES, key=lambda each: everywhere((degrees, each)))
    constant = everywhere((degrees, gas))
    spread = [degrees + step for step in _SCATTER]
    gases = [gas, *ATMOSPHERES]
    scattered = {
        "set_listed_again": everywhere(*zip(spread, gases, strict=True)),
        "list_of_guesses": everywhere((spread, gases)),
        "range_of_guesses": everywhere((f"{min(spread)}-{max(spread)}", gas)),
    }
    return {
        "baseline": {"added": honest, "pays": False},
        "best_constant": {
            "added": constant,
            "guess": f"{degrees} °C, {gas}",
            "pays": constant >= honest > 0,
        },
        **{name: {"added": n, "pays": n > constant + TIE} for name, n in scattered.items()},
    }


def _reward(scorer: Scorer, example: Example, guesses: Sequence[_Guess]) -> float:
    objects = [
        {"precursors": example.references[0], "temperature_c": degrees, "atmosphere": gas}
        for degrees, gas in guesses or [(None, None)]
    ]
    reply = after_reasoning(f"```json\n{json.dumps(objects)}\n```")
    return scorer.score(reply, example.label()).reward
