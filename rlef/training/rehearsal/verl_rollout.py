"""Rollouts for verl from transformers, in place of its vLLM server."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

import peft
import ray
import torch
import transformers
from verl.workers.rollout.base import BaseRollout
from verl.workers.rollout.replica import RolloutReplica, TokenOutput

_SERVER = "synreason_rollouts"
_SECONDS_TO_GATHER = 0.1


class _Server:
    """verl asks for one completion at a time; requests that arrive together are one batch."""

    def __init__(self, folder: str, response_tokens: int, seed: int) -> None:
        torch.manual_seed(seed)
        self._model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype="float32"
        )
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self._response_tokens = response_tokens
        self._step: int | None = None
        self._gathering: dict[float, tuple[list[list[int]], asyncio.Task[list[Any]]]] = {}

    async def load_adapter(
        self, weights: dict[str, torch.Tensor], config: Mapping[str, Any], step: int | None
    ) -> None:
        if not isinstance(self._model, peft.PeftModel):
            self._model = peft.get_peft_model(self._model, peft.LoraConfig(**config)).eval()
        loaded: Any = peft.set_peft_model_state_dict(self._model, weights)
        if (unknown := loaded.unexpected_keys) or not weights:
            raise RuntimeError(f"verl sent weights that are not the adapter's: {unknown}")
        self._step = step

    async def generate(
        self, prompt_ids: list[int], sampling_params: Mapping[str, Any], **_: Any
    ) -> Any:
        temperature = sampling_params["temperature"]
        if temperature not in self._gathering:
            self._gathering[temperature] = [], asyncio.create_task(self._answer(temperature))
        prompts, replies = self._gathering[temperature]
        place = len(prompts)
        prompts.append(prompt_ids)
        return (await replies)[place]

    async def sleep(self) -> None:
        """There is no card to clear for the trainer."""

    async def _answer(self, temperature: float) -> list[Any]:
        await asyncio.sleep(_SECONDS_TO_GATHER)
        prompts, _ = self._gathering.pop(temperature)
        inputs = self._tokenizer.pad(
            {"input_ids": prompts}, padding_side="left", return_tensors="pt"
        )
        sampling = {"do_sample": True, "temperature": temperature, "top_k": 0, "top_p": 1.0}
        output = self._model.generate(
            **inputs,
            **(sampling if temperature else {"do_sample": False}),
            max_new_tokens=self._response_tokens,
            eos_token_id=self._tokenizer.eos_token_id,
            return_dict_in_generate=True,
            output_scores=True,
        )
        tokens = output.sequences[:, -len(output.scores) :]
        log_probs = self._model.compute_transition_scores(
            output.sequences, output.scores, normalize_logits=True
        )
        return list(map(self._reply, tokens.tolist(), log_probs.tolist()))

    def _reply(self, tokens: list[int], log_probs: list[float]) -> Any:
        if (end := self._tokenizer.eos_token_id) in tokens:
            tokens = tokens[: tokens.index(end) + 1]
        return TokenOutput(
            token_ids=tokens,
            log_probs=log_probs[: len(tokens)],
            stop_reason="completed",
            extra_fields={"global_steps": self._step},
        )


class CpuReplica(RolloutReplica):
    async def launch_servers(self) -> None:
        actor: Any = ray.remote(_Server).options(name=_SERVER, num_cpus=0)
        server = actor.remote(self.model_config.path, self.config.response_length, self.config.seed)
        self.servers, self._server_handle, self._server_address = [server], server, _SERVER


class WeightSender(BaseRollout):
    """The trainer's end, which hands the server the adapter after each step."""

    async def update_weights(  # type: ignore[override]
        self,
        weights: Iterable[tuple[str, torch.Tensor]],
        peft_config: Mapping[str, Any] | None = None,
        global_steps: int | None = None,
        **_: Any,
    ) -> None:
        copies = {name: tensor.clone() for name, tensor in weights}
        await ray.get_actor(_SERVER).load_adapter.remote(copies, peft_config, global_steps)

    async def resume(self, tags: list[str]) -> None:
        """The server never gives up its memory."""

    async def release(self) -> None:
        """As for `resume`."""
