"""The temperature and atmosphere for a target, from those of the training targets."""

from collections.abc import Sequence

import numpy as np

from ...chemistry.conditions import ATMOSPHERES, Conditions
from ...chemistry.elements import NAMES
from ...chemistry.formula import Formula
from ...rewards.trials import UNSTATED, Trial, atmospheres, temperatures
from ..dataset.examples import Example
from .library import Library
from .substances import Floats

# Chosen on the validation split.
_RIDGE = 3.0
_SHARPNESS = 1.5
# At 0 the commonest atmosphere wins nearly always, and at 1 every kind counts alike.
_BALANCE = 0.5


class Firings:
    """A line through the elements' shares gives the trend, and like targets correct it."""

    def __init__(self, library: Library, train: Sequence[Example]) -> None:
        # One recipe stands for each example, since nearness depends on the target alone.
        numbers, self._recipes = np.unique(library.examples, return_index=True)
        trials = [
            [Trial(e.succeeded, None, e.conditions or UNSTATED) for e in train[n].experiments]
            for n in numbers.tolist()
        ]
        reported = list(map(temperatures, trials))
        self._is_stated = np.array([bool(each) for each in reported])
        medians = np.array([np.median(each) for each in reported if each])
        self._mean = float(medians.mean()) if len(medians) else 0.0
        targets = (library.recipes[place].target for place in self._recipes[self._is_stated])
        traits = np.array([*map(_traits, targets)]).reshape(len(medians), 2 * len(NAMES))
        penalty = _RIDGE * np.eye(traits.shape[1])
        self._slopes = np.linalg.solve(
            traits.T @ traits + penalty, traits.T @ (medians - self._mean)
        )
        self._residuals = medians - self._mean - traits @ self._slopes
        self._order = np.argsort(self._residuals, kind="stable")
        self._range = medians.min(initial=np.inf), medians.max(initial=-np.inf)
        counts = np.array([[atmospheres(t).count(kind) for kind in ATMOSPHERES] for t in trials])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        self._votes = shares / np.maximum(shares.sum(axis=0), 1) ** _BALANCE

    def guess(self, target: Formula, nearness: Floats, trials: Sequence[Trial]) -> Conditions:
        """`trials` are the set's own on this target, of which the best success decides."""
        successes = (each for each in trials if each.succeeded and each.conditions != UNSTATED)
        best = max(successes, key=lambda each: each.yield_fraction or 0, default=None)
        own = best.conditions if best else UNSTATED
        near = nearness[self._recipes] * _SHARPNESS
        votes = np.exp(near - near.max()) @ self._votes
        atmosphere = ATMOSPHERES[int(votes.argmax())] if votes.any() else None
        temperature = own.temperature_c or self._temperature(target, near[self._is_stated])
        return Conditions(temperature, own.atmosphere or atmosphere)

    def _temperature(self, target: Formula, near: Floats) -> float | None:
        if not len(near):
            return None
        totals = np.exp(near - near.max())[self._order].cumsum()
        median = self._residuals[self._order][np.searchsorted(totals, totals[-1] / 2)]
        guess = np.clip(self._mean + _traits(target) @ self._slopes + median, *self._range)
        return int(round(float(guess), -1))


def _traits(target: Formula) -> Floats:
    """Each element's share of the atoms other than oxygen, and its square root."""
    amounts = np.array([float(target.elements.get(symbol, 0)) for symbol in NAMES])
    shares = amounts / ((amounts.sum() - float(target.elements.get("O", 0))) or amounts.sum())
    return np.concatenate([shares, np.sqrt(shares)])
