"""verl's synchronous trainer, with an advantage of its own for each set of a list.

Name this module in VERL_USE_EXTERNAL_MODULES, and set trainer.v1.trainer_mode=synreason_credit.
It is a trainer because verl keeps one number of what a reward manager returns, and shows an
advantage estimator nothing but that number, the mask and the group.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transfer_queue
from omegaconf import OmegaConf
from tensordict import TensorDict
from verl.trainer.ppo.v1.trainer_base import register_trainer
from verl.trainer.ppo.v1.trainer_sync import PPOTrainerSync

from ..errors import ConfigError
from .columns import as_sources
from .credit import TokenCredit, TokenPlaces, place_advantages, token_advantages
from .scoring import cached_chat, cached_scorer, read_sample
from .verl import last_reply

_FIELDS = (
    "uid responses response_mask advantages data_source reward_model extra_info num_turns".split()
)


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
        algorithm = self.config.algorithm
        rewards = "token_level_rewards" if algorithm.use_kl_in_reward else "rm_scores"
        names = [*_FIELDS, rewards]
        data = transfer_queue.kv_batch_get(**place, select_fields=names)
        rows = [
            dict(zip(names, values, strict=True))
            for values in zip(*(_rows_of(data[name]) for name in names), strict=True)
        ]
        scored = _last_outputs(batch.keys)
        credits = [self._credit(row) if i in scored else None for i, row in enumerate(rows)]
        by_place = place_advantages(
            [float(row[rewards].sum()) for row in rows],
            [credit and credit.gains.tolist() for credit in credits],
            [row["uid"] for row in rows],
            "group" if algorithm.norm_adv_by_std_in_grpo else "none",
        )
        advantages = []
        for row, credit, own in zip(rows, credits, by_place, strict=True):
            values, mask = row["advantages"], row["response_mask"]
            if credit and own is not None:
                by_token = token_advantages(credit.shares, own, float(values[mask.argmax()]))
                values = torch.from_numpy(by_token).to(values.dtype) * mask
            advantages.append(values)
        metrics["synreason/credit_spread"] = sum(
            float(each.max() - each.min()) for each in advantages if len(each)
        ) / len(rows)
        nested = torch.nested.as_nested_tensor(advantages, layout=torch.jagged)
        fields = TensorDict({"advantages": nested, "returns": nested}, batch_size=len(batch))
        return transfer_queue.kv_batch_put(**place, fields=fields)

    @cached_property
    def _tokens(self) -> TokenPlaces:
        # As verl decodes for the reward, so that both read the same text.
        return TokenPlaces(self.tokenizer, special_tokens=False)

    def _credit(self, row: Mapping[str, Any]) -> TokenCredit | None:
        is_ours = self._our_sources is None or row["data_source"] in self._our_sources
        # verl fills a batch up with rows that have no tokens to learn from.
        if not (is_ours and row["response_mask"].any()):
            return None
        info, truth = row["extra_info"] or {}, row["reward_model"]["ground_truth"]
        text = self._tokens.decode(ids := row["responses"].tolist())
        reply, start = last_reply(text, row["num_turns"])
        sample = read_sample(
            self._scorer, str(row["uid"]), reply, truth, info.get("target"), beside=info
        )
        sets = sample.credit().sets
        shares = self._tokens.shares(ids, text, start, sets)
        return TokenCredit(np.array([each.gain for each in sets]), shares)


def _last_outputs(keys: Sequence[str]) -> set[int]:
    """An agent may give several outputs, keyed SESSION_NUMBER. verl scores only the last."""
    parts = [key.rpartition("_") for key in keys]
    in_order = sorted(range(len(keys)), key=lambda row: int(parts[row][2]))
    return set({parts[row][0]: row for row in in_order}.values())


def _rows_of(column: Any) -> list[Any]:
    return list(column.unbind() if isinstance(column, torch.Tensor) else column)


register_trainer("synreason_credit")(CreditTrainer)
