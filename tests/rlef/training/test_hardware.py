import peft
import pytest
import torch
import transformers

from synreason.rlef.training.hardware import in_own_precision


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_the_adapter_gets_uncopied_inputs_and_the_same_gradients(dtype):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=32,
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    lora = peft.LoraConfig(target_modules="all-linear", init_lora_weights=False)
    model = peft.get_peft_model(transformers.LlamaForCausalLM(config).to(dtype), lora)
    learnt = [weights for weights in model.parameters() if weights.requires_grad]
    tokens, given = torch.randint(32, (2, 6)), []
    layer = model.base_model.model.model.layers[0].mlp.up_proj.lora_A["default"]
    layer.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0].dtype))

    def gradients(precision):
        with precision:
            loss = model(input_ids=tokens, labels=tokens).loss
        return torch.autograd.grad(loss, learnt)

    ours = gradients(in_own_precision(model))
    plain = gradients(torch.autocast("cpu", torch.bfloat16, dtype == torch.bfloat16))
    assert given == [dtype, torch.float32]
    torch.testing.assert_close(ours, plain)
