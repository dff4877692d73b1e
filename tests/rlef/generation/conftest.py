import pytest

KNOWN_TEXT = "ZnOLi7La3Zr2O12BaTiO3CLiFePO4=<think>\n"
TEMPLATE = "{{ messages[-1].content }}={% if enable_thinking %}<think>\n{% endif %}"


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A random Qwen3 of one-character tokens, whose saved settings would spoil its replies."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from tokenizers import Tokenizer, decoders, models

    folder = tmp_path_factory.mktemp("model")
    tokens = ["<end>", *sorted(set(KNOWN_TEXT))]
    core = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    core.decoder = decoders.Fuse()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<end>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    config = transformers.Qwen3Config(
        vocab_size=len(tokens), initializer_range=1.0, **sizes, **heads
    )
    model = transformers.Qwen3ForCausalLM(config)
    model.lm_head.weight.data[0] *= 3  # So that some replies end by themselves.
    model.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)
    model.save_pretrained(folder)
    return folder
