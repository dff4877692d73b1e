"""TRL's GRPO trainer, with an advantage of its own for each set of a list."""

from typing import Any, cast

import numpy as np
import torch
from accelerate.utils import gather_object
from trl.trainer.grpo_trainer import GRPOTrainer

from ..errors import ConfigError
from .credit import (
    EPSILON,
    Floats,
    Scaling,
    TokenCredit,
    TokenPlaces,
    place_advantages,
    stacked,
    token_advantages,
)
from .templates import ChatFormat
from .trl import MASK_COLUMN, RewardFunction, read_rollouts

__all__ = ["CreditTrainer"]


class CreditTrainer(GRPOTrainer):
    """Takes the arguments of `GRPOTrainer`. One of `reward_funcs` must be synreason's.

    The tokens of a set learn from that set's gain, and from every other reward. All other tokens
    keep the advantage that TRL gives the whole completion.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._chat = ChatFormat(self.processing_class, cast(Any, self.chat_template_kwargs))
        self._ours = {
            column: function.for_model(self._chat)
            for column, function in enumerate(self.reward_funcs)
            if isinstance(function, RewardFunction)
        }
        if not self._ours:
            raise ConfigError("CreditTrainer needs synreason's make_reward() among reward_funcs")
        self.reward_funcs = [self._ours.get(*each) for each in enumerate(self.reward_funcs)]
        self._tokens = TokenPlaces(self.processing_class, special_tokens=True)
        self._credits: list[TokenCredit | None] = []
        self._rewards = np.zeros(0)
        self._masks: list[list[int]] | None = None

    def _generate(self, prompts: Any) -> Any:
        generate: Any = super()._generate
        generated = generate(prompts)
        _, _, self._masks, *_ = generated
        return generated

    def _calculate_rewards(
        self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Any:
        if self._masks:
            inputs = [row | {MASK_COLUMN: m} for row, m in zip(inputs, self._masks, strict=True)]
        calculate: Any = super()._calculate_rewards
        rewards = calculate(inputs, prompts, completions, completion_ids_list)
        self._rewards = rewards.double().cpu().numpy()
        columns = {key: [row[key] for row in inputs] for key in inputs[0]}
        rollouts = read_rollouts(self._chat, completion_ids_list, columns)
        replies = [each.reply for each in rollouts]
        by_function = [each.credits(prompts, replies, columns) for each in self._ours.values()]
        self._credits = []
        for row, (ids, text, start, _) in enumerate(rollouts):
            found = [credits[row] for credits in by_function]
            credit = None
            if any(found):
                placed = max(filter(None, found), key=lambda sets: sum(s.end > 0 for s in sets))
                shares = self._tokens.shares(ids, text, start, placed)
                credit = TokenCredit(
                    stacked([[each.gain for each in sets] for sets in found]), shares
                )
            self._credits.append(credit)
        return rewards

    def _generate_and_score_completions(self, inputs: Any) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        # A group may be spread over several processes.
        by_place = self._by_place(gather_object([each and each.gains for each in self._credits]))
        own = by_place[self.accelerator.process_index * len(inputs) :]
        wholes = batch["advantages"]
        advantages = wholes[:, None].repeat(1, batch["completion_ids"].shape[1]).cpu()
        for row, (credit, whole) in enumerate(zip(self._credits, wholes.tolist(), strict=True)):
            if credit and (places := own[row]) is not None:
                values = token_advantages(credit.shares, places, whole)
                advantages[row, : len(values)] = torch.from_numpy(values)
        batch["advantages"] = advantages.to(wholes.device)
        self._log_advantages(batch, own)
        return batch

    def _by_place(self, gains: list[Floats | None]) -> list[Floats | None]:
        """Weigh the rewards and our gains as TRL weighs the rewards."""
        is_training = self.model.training  # type: ignore[union-attr]
        size: Any = self.num_generations if is_training else self.num_generations_eval
        rewards, ours = self._rewards.copy(), [*self._ours]
        weights = np.tile(self.reward_weights.double().cpu().numpy(), (len(rewards), 1))
        scaling = cast(Scaling, self.scale_rewards)
        if self.multi_objective_aggregation == "normalize_then_sum" and size > 1:
            scaling = "batch"
            for start in range(0, len(rewards), size):
                group = slice(start, start + size)
                scored = np.ma.masked_invalid(rewards[group])
                spread = scored.std(axis=0, ddof=1).filled(0)
                rewards[group] -= scored.mean(axis=0).filled(0)
                # Equal rewards may come of unequal gains, which must not be divided by nothing.
                if all(each is not None for each in gains[group]):
                    by_place = np.std(cast(list[Floats], gains[group]), axis=0, ddof=1)
                    spread[ours] = np.where(spread[ours] > EPSILON, spread[ours], by_place.max(1))
                weights[group] /= spread + EPSILON
        totals = np.nansum(rewards * weights, axis=1)
        totals[np.isnan(rewards).all(axis=1)] = np.nan
        weighted = [
            None if each is None else (weights[row, ours] @ each).tolist()
            for row, each in enumerate(gains)
        ]
        groups = [row // size for row in range(len(gains))]
        return place_advantages(totals.tolist(), weighted, groups, scaling)

    def _log_advantages(self, batch: dict[str, Any], by_place: list[Floats | None]) -> None:
        """In TRL's table of completions: the mean over the trained tokens, and each place's."""
        trained = batch["completion_mask"] * batch.get("tool_mask", 1)
        means = (batch["advantages"] * trained).sum(1) / trained.sum(1).clamp(min=1)
        places = [
            " ".join(f"{values[place]:+.2f}" for place in np.flatnonzero(credit.shares.sum(axis=0)))
            if credit and values is not None
            else ""
            for credit, values in zip(self._credits, by_place, strict=False)
        ]
        logs: Any = self._logs
        every_mean = gather_object(means.tolist())
        for _ in range(min(len(every_mean), len(logs["advantages"]))):
            logs["advantages"].pop()
        logs["advantages"].extend(every_mean)
        logs["extra"]["set_advantages"].extend(gather_object(places))

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        # TRL trims each micro-batch's padding from everything but the advantages.
        advantages = inputs["advantages"][:, : inputs["completion_ids"].shape[1]]
        compute: Any = super()._compute_loss
        return compute(model, inputs | {"advantages": advantages})
