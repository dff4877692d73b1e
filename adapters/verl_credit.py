"""verl's synchronous trainer, with an advantage of its own for each set of a list.

Name this module in VERL_USE_EXTERNAL_MODULES, and set trainer.v1.trainer_mode=synreason_credit.
It is a trainer because verl keeps one number of what a reward manager returns, and shows an
advantage estimator nothing but that number, the mask and the group.
"""

from collections.abc import Mapping
from typing import Any

import torch
import transfer_queue
from omegaconf import OmegaConf
from tensordict import TensorDict
from verl.trainer.ppo.v1.trainer_base import register_trainer
from verl.trainer.ppo.v1.trainer_sync import PPOTrainerSync

from ..core.references import read_full_label
from ..errors import ConfigError
from .advantages import TokenCredit, TokenCredits, place_advantages
from .columns import as_sources
from .scoring import cached_chat, cached_scorer

_FIELDS = "uid responses response_mask advantages data_source reward_model extra_info".split()


class CreditTrainer(PPOTrainerSync):
    def __init__(self, config: Any) -> None:
        if config.algorithm.adv_estimator != "grpo":
            raise ConfigError("credit for each set needs algorithm.adv_estimator=grpo")
        # verl takes any other name for an asynchronous trainer's.
        config.trainer.v1.trainer_mode = "sync"
        super().__init__(config)
        given = config.reward.custom_reward_function.get("reward_kwargs") or OmegaConf.create()
        options: Any = OmegaConf.to_container(given)
        chat = cached_chat(
            options.pop("tokenizer", None), options.pop("chat_template_kwargs", None)
        )
        sources = as_sources(options.pop("data_sources", None) or "synreason")
        self._our_sources = sources if options.pop("fallback", None) else None
        self._scorer = cached_scorer(options.pop("config", "paper"), options, chat)

    def _compute_advantage(self, batch: Any, metrics: dict[str, Any]) -> Any:
        batch = super()._compute_advantage(batch, metrics)
        place = {"keys": batch.keys, "partition_id": batch.partition_id}
        data = transfer_queue.kv_batch_get(**place, select_fields=_FIELDS)
        rows = [
            dict(zip(_FIELDS, values, strict=True))
            for values in zip(*(_rows_of(data[field]) for field in _FIELDS), strict=True)
        ]
        tokens = TokenCredits(self.tokenizer)
        credits = [self._credit(row, tokens) for row in rows]
        by_place = place_advantages(
            [credit and credit.gains for credit in credits],
            [row["uid"] for row in rows],
            scaled=self.config.algorithm.norm_adv_by_std_in_grpo,
        )
        advantages = []
        for row, credit, own in zip(rows, credits, by_place, strict=True):
            values, mask = row["advantages"], row["response_mask"]
            if credit:
                whole = float(values[mask.argmax()])
                values = torch.from_numpy(credit.advantages(own, whole)).to(values.dtype) * mask
            advantages.append(values)
        metrics["synreason/credit_spread"] = sum(
            float(each.max() - each.min()) for each in advantages if len(each)
        ) / len(rows)
        nested = torch.nested.as_nested_tensor(advantages, layout=torch.jagged)
        fields = TensorDict({"advantages": nested, "returns": nested}, batch_size=len(batch))
        return transfer_queue.kv_batch_put(**place, fields=fields)

    def _credit(self, row: Mapping[str, Any], tokens: TokenCredits) -> TokenCredit | None:
        is_ours = self._our_sources is None or row["data_source"] in self._our_sources
        # verl fills a batch up with rows that have no tokens to learn from.
        if not (is_ours and row["response_mask"].any()):
            return None
        info = row["extra_info"] or {}
        label = read_full_label(row["reward_model"]["ground_truth"], info.get("target"), info)
        return tokens.of(row["responses"].tolist(), self._scorer, label)


def _rows_of(column: Any) -> list[Any]:
    return list(column.unbind() if isinstance(column, torch.Tensor) else column)


register_trainer("synreason_credit")(CreditTrainer)
