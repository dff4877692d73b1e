"""TRL's GRPO trainer, with an advantage of its own for each set of a list."""

from typing import Any

import torch
from accelerate.utils import gather_object
from trl.trainer.grpo_trainer import GRPOTrainer

from ..errors import ConfigError
from .advantages import TokenCredit, TokenCredits, place_advantages
from .trl import RewardFunction

__all__ = ["CreditTrainer"]


class CreditTrainer(GRPOTrainer):
    """Takes the arguments of `GRPOTrainer`. One of `reward_funcs` must come from `make_reward`.

    The tokens of a set learn from that set's gain. All others, the reasoning and other tasks'
    completions among them, keep the advantage that TRL gives the whole completion.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        ours = [each for each in self.reward_funcs if isinstance(each, RewardFunction)]
        if not ours:
            raise ConfigError("CreditTrainer needs synreason's make_reward() among reward_funcs")
        if self.args.use_liger_kernel:
            raise ConfigError("Liger's loss takes one advantage a completion: turn it off")
        self._reward = ours[0]
        self._token_credits = TokenCredits(self.processing_class)
        self._credits: list[TokenCredit | None] = []

    def _calculate_rewards(
        self, inputs: Any, prompts: Any, completions: Any, completion_ids_list: Any
    ) -> Any:
        calculate: Any = super()._calculate_rewards
        rewards = calculate(inputs, prompts, completions, completion_ids_list)
        columns = {key: [row[key] for row in inputs] for key in inputs[0]}
        self._credits = [
            judge and self._token_credits.of(ids, *judge)
            for ids, judge in zip(
                completion_ids_list, self._reward.judges(prompts, columns), strict=True
            )
        ]
        return rewards

    def _generate_and_score_completions(self, inputs: Any) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        # A group may be spread over several processes.
        gains = gather_object([credit and credit.gains for credit in self._credits])
        is_training = self.model.training  # type: ignore[union-attr]
        size: Any = self.num_generations if is_training else self.num_generations_eval
        groups = [index // size for index in range(len(gains))]
        by_place = place_advantages(gains, groups, scaled=self.scale_rewards != "none")
        own = by_place[self.accelerator.process_index * len(inputs) :]
        wholes = batch["advantages"]
        advantages = wholes[:, None].repeat(1, batch["completion_ids"].shape[1]).cpu()
        for row, (credit, whole) in enumerate(zip(self._credits, wholes.tolist(), strict=True)):
            if credit:
                values = credit.advantages(own[row], whole)
                advantages[row, : len(values)] = torch.from_numpy(values)
        return batch | {"advantages": advantages.to(wholes.device)}

    def _compute_loss(self, model: Any, inputs: Any) -> Any:
        # TRL trims each micro-batch's padding from everything but the advantages.
        advantages = inputs["advantages"][:, : inputs["completion_ids"].shape[1]]
        compute: Any = super()._compute_loss
        return compute(model, inputs | {"advantages": advantages})
