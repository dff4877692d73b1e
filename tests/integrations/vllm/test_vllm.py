"""Our arguments, against vLLM's own classes. Only the engine, which needs a GPU, is replaced."""

import inspect
import json
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
import vllm
from transformers import Qwen3Config
from vllm.config import LoRAConfig
from vllm.config.lora import MaxLoRARanks
from vllm.entrypoints.openai.chat_completion import protocol
from vllm.entrypoints.serve.engine.protocol import UsageInfo
from vllm.utils.import_utils import resolve_obj_by_qualname
from vllm.v1.engine.llm_engine import LLMEngine

from synreason import ConfigError
from synreason.rlef.generation import Prompt, Reply, Sampling
from synreason.rlef.generation.backends.openai import OpenAIBackend, read_response
from synreason.rlef.generation.backends.vllm import MemoryProbe, VllmBackend

PROMPT = Prompt(system="Be brief.", user="{target}")
FP8 = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
AWQ = {"quant_method": "awq", "bits": 4, "group_size": 128, "zero_point": True, "version": "gemm"}


def checkpoint(folder, **more):
    """A model's folder without its weights."""
    sizes = {"hidden_size": 128, "num_hidden_layers": 1, "max_position_embeddings": 40_960}
    config = Qwen3Config(architectures=["Qwen3ForCausalLM"], dtype="bfloat16", **sizes, **more)
    config.save_pretrained(folder)
    return str(folder)


def adapter(folder, **config):
    folder.mkdir()
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return str(folder)


@pytest.fixture
def engine_args(monkeypatch):
    """What the real `LLM` makes of a back end's arguments, just before it starts the engine."""

    class ReachedTheEngine(BaseException):
        """Not an `Exception`, which the back end would report as vLLM's failure."""

    def stop(engine_args, **_):
        raise ReachedTheEngine(engine_args)

    def start(**options):
        with pytest.raises(ReachedTheEngine) as raised:
            VllmBackend(**options).generate(["ZnO"], PROMPT, Sampling())
        return raised.value.args[0]

    monkeypatch.setattr(LLMEngine, "from_engine_args", stop)
    return start


def test_the_papers_settings(engine_args, tmp_path):
    arguments = engine_args(model=checkpoint(tmp_path), engine={"tensor_parallel_size": 2})
    assert isinstance(arguments, vllm.EngineArgs)
    assert (arguments.max_num_seqs, arguments.max_num_batched_tokens) == (128, 262_144)
    assert (arguments.gpu_memory_utilization, arguments.max_model_len) == (0.85, 3072)
    assert arguments.tensor_parallel_size == 2
    assert resolve_obj_by_qualname(arguments.worker_extension_cls) is MemoryProbe


@pytest.mark.parametrize(
    ("precision", "stored", "quantization"),
    [
        ("bf16", {}, None),
        ("fp8", {}, "fp8_per_tensor"),
        ("auto", {"quantization_config": FP8}, "fp8"),
        ("auto", {"quantization_config": AWQ}, "auto_awq"),
        ("awq", {"quantization_config": AWQ}, "auto_awq"),
    ],
)
def test_precisions(engine_args, tmp_path, precision, stored, quantization):
    arguments = engine_args(model=checkpoint(tmp_path, **stored), precision=precision)
    config = arguments.create_model_config()
    assert (config.quantization, config.max_model_len) == (quantization, 3072)


@pytest.mark.parametrize(
    ("config", "room"),
    [({"r": 4}, 8), ({"r": 32}, 32), ({"r": 8, "rank_pattern": {"q_proj": 48}}, 64)],
)
def test_an_adapter_gets_room_for_its_rank(engine_args, tmp_path, config, room):
    base = checkpoint(tmp_path / "base")
    folder = adapter(tmp_path / "adapter", base_model_name_or_path="../base", **config)
    arguments = engine_args(model=folder)
    assert (arguments.model, arguments.enable_lora) == (base, True)
    assert LoRAConfig(max_lora_rank=arguments.max_lora_rank).max_lora_rank == room
    assert room in get_args(MaxLoRARanks)


def test_an_unknown_engine_argument(tmp_path):
    backend = VllmBackend(model=checkpoint(tmp_path), engine={"colour": "red"})
    with pytest.raises(ConfigError, match="colour"):
        backend.generate(["ZnO"], PROMPT, Sampling())


def test_batches_are_asked_and_read_in_vllms_terms(monkeypatch, tmp_path):
    calls = []
    signature = inspect.signature(vllm.LLM.chat)
    worker = SimpleNamespace(
        model_runner=SimpleNamespace(model_memory_usage=700), peak_activation_memory=50
    )

    def chat(*arguments, **keywords):
        calls.append(signature.bind(*arguments, **keywords).arguments)
        return [result(messages[-1]["content"]) for messages in calls[-1]["messages"]]

    def result(target):
        output = vllm.CompletionOutput(0, target, [4, 5], None, None, finish_reason="length")
        return vllm.RequestOutput("id", "assistant\n<think>\n", [1, 2, 3], None, [output], True)

    monkeypatch.setattr(vllm.LLM, "__init__", lambda self, **arguments: None)
    monkeypatch.setattr(vllm.LLM, "chat", chat)
    monkeypatch.setattr(
        vllm.LLM, "collective_rpc", lambda self, name: [getattr(MemoryProbe, name)(worker)] * 2
    )
    folder = adapter(tmp_path / "adapter", r=32)
    backend = VllmBackend(model=checkpoint(tmp_path), adapter=folder, batch_size=2)
    targets = ["ZnO", "MgO", "CaO"]
    assert list(backend.generate(targets, PROMPT, Sampling(seed=3))) == [
        (index, Reply(f"<think>{target}", "length", 3, 2)) for index, target in enumerate(targets)
    ]
    assert backend.peak_memory_bytes() == 1500
    assert [len(call["messages"]) for call in calls] == [2, 1]
    assert calls[0]["chat_template_kwargs"] == {"enable_thinking": True}
    assert calls[0]["lora_request"].lora_path == folder
    assert calls[0]["sampling_params"] == vllm.SamplingParams(
        temperature=0.2,
        max_tokens=2048,
        seed=3,
        skip_special_tokens=False,
        spaces_between_special_tokens=False,
    )


def test_the_worker_still_has_what_the_memory_probe_reads():
    source = (Path(vllm.__file__).parent / "v1" / "worker" / "gpu_worker.py").read_text()
    assert "self.model_runner.model_memory_usage" in source
    assert "self.peak_activation_memory =" in source


def test_the_openai_back_end_speaks_the_protocol_of_vllms_server():
    backend = OpenAIBackend(model="m", base_url="http://127.0.0.1/v1")
    request = protocol.ChatCompletionRequest(**backend.request_body("ZnO", PROMPT, Sampling()))
    assert not request.model_extra
    assert request.chat_template_kwargs == {"enable_thinking": True}

    message = protocol.ChatMessage(role="assistant", content=None, reasoning="Zinc is")
    response = protocol.ChatCompletionResponse(
        model="m",
        choices=[
            protocol.ChatCompletionResponseChoice(index=0, message=message, finish_reason="length")
        ],
        usage=UsageInfo(prompt_tokens=3, completion_tokens=2),
    )
    reply = read_response(json.loads(response.model_dump_json()))
    assert reply == Reply("<think>Zinc is</think>", "length", 3, 2)
