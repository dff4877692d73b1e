import shutil
import sys
from collections import Counter

import pytest

from synreason import ConfigError, MissingExtraError
from synreason.rlef.generation import Prompt, Sampling
from synreason.rlef.generation.backends.transformers import TransformersBackend

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
peft = pytest.importorskip("peft")

TARGETS = ["ZnO", "Li7La3Zr2O12", "BaTiO3", "C", "LiFePO4"]
PROMPT = Prompt(user="{target}", thinking=False)
GREEDY = Sampling(temperature=0, max_tokens=12)


@pytest.fixture
def folder(tiny_model):
    return tiny_model


def replies(model, prompt=PROMPT, sampling=GREEDY, **options):
    backend = TransformersBackend(model=str(model), device="cpu", **options)
    by_index = dict(backend.generate(TARGETS, prompt, sampling))
    return [by_index[index] for index in range(len(TARGETS))]


def decoded_token_by_token(model, folder, target):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer.encode(f"{target}=")
    start = len(tokens)
    while len(tokens) - start < GREEDY.max_tokens:
        tokens.append(int(model(torch.tensor([tokens])).logits[0, -1].argmax()))
        if tokens[-1] == tokenizer.eos_token_id:
            return tokenizer.decode(tokens[start:-1]), "stop", start, len(tokens) - start
    return tokenizer.decode(tokens[start:]), "length", start, GREEDY.max_tokens


def test_padded_batches_give_what_plain_decoding_gives(folder):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    expected = [decoded_token_by_token(model, folder, target) for target in TARGETS]
    assert [tuple(vars(reply).values()) for reply in replies(folder, batch_size=3)] == expected
    assert {reason for _, reason, _, _ in expected} == {"stop", "length"}


def test_sampling_follows_the_seed_and_not_the_checkpoints_top_k(folder):
    first, again, other = (
        replies(folder, sampling=Sampling(temperature=5, max_tokens=12, seed=seed))
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_sample_follows_its_own_seed_whatever_its_batch(folder):
    def drawn(targets, seeds, batch_size):
        backend = TransformersBackend(model=str(folder), batch_size=batch_size)
        return dict(backend.generate(targets, PROMPT, hot, seeds))

    hot = Sampling(temperature=5, max_tokens=12)
    together = drawn(["ZnO", "BaTiO3", "ZnO", "ZnO"], [1, 1, 2, 1], 4)
    assert together[0] == together[3] != together[2] == drawn(["ZnO"], [2], 1)[0]


@pytest.mark.parametrize("seeds", [None, range(1000)])
def test_tokens_are_drawn_as_temperature_and_top_p_say(folder, seeds):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    logits = model(torch.tensor([tokenizer.encode("ZnO=")])).logits[0, -1].detach()
    chances, tokens = (logits / 5).softmax(-1).sort(descending=True)
    kept = int((chances.cumsum(-1) < 0.6).sum()) + 1
    texts = [tokenizer.decode(token).replace("<end>", "") for token in tokens[:kept]]
    expected = dict(zip(texts, (chances / chances[:kept].sum()).tolist(), strict=False))

    backend = TransformersBackend(model=str(folder), batch_size=500)
    sampling = Sampling(temperature=5, top_p=0.6, max_tokens=1)
    found = backend.generate(["ZnO"] * 1000, PROMPT, sampling, seeds)
    counts = Counter(reply.completion for _, reply in found)
    assert kept > 1
    assert {text: n / 1000 for text, n in counts.items()} == pytest.approx(expected, abs=0.05)


def test_an_adapter_by_option_or_by_its_own_folder(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "start")
    torch.manual_seed(0)
    lora = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False, lora_alpha=64)
    model = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(folder), lora)
    expected = [decoded_token_by_token(model, folder, target)[0] for target in TARGETS]
    model.peft_config["default"].base_model_name_or_path = "../start"
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)

    adapted = replies(folder, adapter=str(tmp_path / "adapter"))
    assert [reply.completion for reply in adapted] == expected
    assert adapted == replies(tmp_path / "adapter") != replies(folder)


def test_a_frozen_output_layer_is_not_repeated_for_each_prompt(folder, tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    repeated = [len(TARGETS), model.config.hidden_size, model.config.vocab_size]
    lora = peft.LoraConfig(target_modules="all-linear")
    peft.get_peft_model(model, lora).save_pretrained(tmp_path, save_embedding_layers=False)
    with torch.profiler.profile(record_shapes=True) as profile:
        replies(folder, adapter=str(tmp_path), sampling=Sampling(temperature=0, max_tokens=1))
    shapes = [shape for event in profile.events() for shape in event.input_shapes]
    assert repeated[1:] in shapes
    assert repeated not in shapes


def test_a_tag_that_the_template_opened_is_put_back(folder):
    thinking = replies(folder, prompt=Prompt(user="{target}", thinking=True))
    assert all(reply.completion.startswith("<think>") for reply in thinking)


def test_a_base_model_gets_the_bare_text(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "chat_template.jinja").unlink()
    assert replies(tmp_path, prompt=Prompt(user="{target}=")) == replies(folder)


def test_replies_are_cut_where_the_models_context_ends(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    config = transformers.AutoConfig.from_pretrained(folder, max_position_embeddings=16)
    config.save_pretrained(tmp_path)
    assert max(reply.prompt_tokens + reply.completion_tokens for reply in replies(tmp_path)) <= 16
    with pytest.raises(ConfigError, match="fills the model's 16 tokens"):
        replies(tmp_path, prompt=Prompt(user="{target}{target}"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("model.safetensors", "cut short", "could not load"),
        ("chat_template.jinja", "{{ raise_exception('no system role') }}", "no system role"),
    ],
)
def test_a_folder_that_cannot_be_used(folder, tmp_path, name, text, cause):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=cause):
        replies(tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"), [({"device": "abacus"}, "can't be used"), ({}, "could not load")]
)
def test_what_cannot_be_loaded(tmp_path, options, cause):
    with pytest.raises(ConfigError, match=cause):
        TransformersBackend(model=str(tmp_path), **options).generate(TARGETS, PROMPT, GREEDY)


def test_without_torch_it_says_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[transformers\]"):
        replies(folder)
