"""SFT before GRPO: of a tiny model that is built from scratch, or of a pretrained one with LoRA."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerFast

from ...adapters.templates import ChatFormat
from ...chemistry.conditions import Conditions
from ...chemistry.elements import SYMBOLS
from ...errors import ConfigError, InputError
from ...files.writing import atomic_folder, atomic_write
from ...notices import logger, no_notices
from ...parsers.answers.reasoning import CLOSING_TAG, OPENING_TAG, open_marker
from ..dataset.examples import Example
from ..generation.model_folder import save_defaults
from ..prompts.prompt import fenced_recipes
from ..stages import Advance, Stage, unreported
from .data import endless_batches
from .hardware import in_own_precision, uses_cpu_bfloat16
from .recipe import Supervised, TrainingRecipe, WarmStart
from .run_folder import RunFolder
from .sft_data import SftExample, SftWriter

_HEADS = 4
_EMBEDDING_RATE = 1e-2
_SETS_IN_A_REHEARSAL = 3
_PRETRAINED_CHECKPOINT_EVERY = 20
_ONE_WITHOUT_THINKING_IN = 4
_WARM_UP_STEPS = 20
_DECAY_SHARE = 0.6
_NO_LABEL = -100
# Those of a question, and of its answer.
_Tokens = tuple[list[int], list[int]]

# The tiny model's tokenizer.
_PAD, _END, _UNKNOWN = "<pad>", "<end>", "<unknown>"
_MARKS = _ASK, _OPEN, _NEXT, _CLOSE = "=>", "```python\n[[", "], [", "]]\n```"
_OBJECT_MARKS = '```json\n[{"precursors": [', ', {"precursors": [', "]\n```"
# A target is read as its elements alone, each where it is last written. With amounts and repeats
# in the way, a model of this size takes far longer to learn to walk through them.
_ELEMENT = r"([A-Z][a-z]?+)(?![^=]*\1(?![a-z]))"
_TOKEN = "|".join(['"[^"]*"', *map(re.escape, _MARKS), _ELEMENT])
_CHAT_TEMPLATE = (
    "{% for message in messages %}{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '" + _ASK + "' }}{% endfor %}"
)

# Muon's.
_MOMENTUM = 0.95
_ITERATIONS = 5
_QUINTIC = (3.4445, -4.775, 2.0315)
# Updates are scaled to AdamW's usual root mean square, so that its learning rates suit.
_UPDATE_SIZE = 0.2


def train_tiny_model(
    recipe: TrainingRecipe,
    settings: WarmStart,
    train: Sequence[Example],
    run: RunFolder,
    stage: Stage,
) -> None:
    """Build a tiny model with Qwen3's architecture, train it, and leave it in `run.start`."""
    sets = min(recipe.k, _SETS_IN_A_REHEARSAL) if recipe.hardware.rehearsal else recipe.k
    writer = SftWriter(train, settings, sets, recipe.seed, recipe.scorer())
    examples = []
    with stage("Writing SFT data", len(writer)) as advance, no_notices():
        for example in writer.examples():
            examples.append(example)
            advance(1)
    if not examples:
        raise InputError("the training split is too small for SFT data: no precursor recurs")
    precursors = sorted({name for example in examples for each in example.sets for name in each})
    tokenizer = build_tokenizer(precursors, {each for one in examples for each in one.conditions})
    encoded = [encode_example(tokenizer, *example) for example in examples]
    if recipe.trainer == "verl":
        # It takes this architecture for Qwen's, and looks these up.
        tokenizer.add_tokens(["\n", "<|im_end|>"])
    transformers.set_seed(recipe.seed)
    model = _build_model(settings, tokenizer)
    _tie_to_elements(model, tokenizer, {name: writer.elements(name) for name in precursors})
    batches = endless_batches(encoded, settings.batch_size, recipe.seed, _length)
    model.to("cuda" if torch.cuda.is_available() and not recipe.hardware.rehearsal else "cpu")
    with stage("SFT", settings.steps) as advance:
        optimizers, checkpoint = _optimizers(model, settings), run.checkpoints / "warm_start.pt"
        fit(model, optimizers, batches, settings.steps, checkpoint, advance)
    # GRPO may train the output layer, which must then be apart from the embeddings.
    model.config.tie_word_embeddings = False
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    with atomic_folder(run.start) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        save_defaults(draft, recipe.template(), recipe.sampling())


def fine_tune(
    recipe: TrainingRecipe, train: Sequence[Example], run: RunFolder, stage: Stage = unreported
) -> None:
    """Train a pretrained model with LoRA, and leave it merged in `run.start`."""
    settings = recipe.supervised or Supervised()
    on_gpu = torch.cuda.is_available()
    dtype = "bfloat16" if on_gpu or uses_cpu_bfloat16(recipe) else "float32"
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.model)
    with no_notices():
        examples = list(pretrained_examples(recipe, settings, train, tokenizer))
    if not examples:
        raise InputError("the training split is too small for SFT data: no precursor recurs")
    batches = endless_batches(examples, settings.batch_size, recipe.seed, _whole_length)

    transformers.set_seed(recipe.seed)
    base: Any = transformers.AutoModelForCausalLM.from_pretrained(
        str(recipe.model), dtype=dtype, attn_implementation=None if on_gpu else "eager"
    )
    rank = settings.lora_rank
    lora = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
    model: Any = peft.get_peft_model(base.to("cuda" if on_gpu else "cpu"), lora)
    learnt = [weights for weights in model.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learnt, settings.learning_rate, weight_decay=0)
    with stage("SFT", settings.steps) as advance:
        fit(
            model,
            [optimizer],
            batches,
            settings.steps,
            run.checkpoints / "supervised.pt",
            advance,
            _PRETRAINED_CHECKPOINT_EVERY,
            recipe.grpo.micro_batch_size,
        )
    with atomic_folder(run.start) as draft:
        model.merge_and_unload().save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        save_defaults(draft, recipe.template(), recipe.sampling())


def pretrained_examples(
    recipe: TrainingRecipe, settings: Supervised, train: Sequence[Example], tokenizer: Any
) -> Iterator[_Tokens]:
    """Where the prompt or the template can switch thinking off, some examples keep that mode."""
    data = WarmStart(**settings.model_dump(include={"lessons", "steps", "batch_size"}))
    writer = SftWriter(train, data, recipe.k, recipe.seed, recipe.scorer())

    def asking(recipe: TrainingRecipe) -> Callable[[str], str]:
        chat, prompt = ChatFormat(tokenizer, recipe.template_options()), recipe.template()
        return lambda target: chat.render(prompt.messages(target))

    ask, ask_plainly = asking(recipe), asking(recipe.model_copy(update={"thinking": False}))
    for number, example in enumerate(writer.examples(), start=1):
        question, thinks = ask(example.target), recipe.thinking
        if not number % _ONE_WITHOUT_THINKING_IN and ask_plainly(example.target) != question:
            question, thinks = ask_plainly(example.target), False
        answer = _answer(example) + tokenizer.eos_token
        if (opened := open_marker(question)) not in ("", OPENING_TAG):
            raise ConfigError(
                f"SFT data reasons in {OPENING_TAG} tags, and the template opens {opened}"
            )
        if thinks or opened:
            reasoning = writer.reasoning(example, settings.reasoning_sentences)
            answer = f"{'' if opened else OPENING_TAG}{reasoning}{CLOSING_TAG}\n{answer}"
        asked, answered = tokenizer([question, answer], add_special_tokens=False)["input_ids"]
        yield asked, answered


def fit(
    model: Any,
    optimizers: Sequence[torch.optim.Optimizer],
    batches: Iterable[list[_Tokens]],
    steps: int,
    checkpoint: Path,
    advance: Advance,
    checkpoint_every: int = 100,
    micro_batch_size: int | None = None,
) -> None:
    """Next-token prediction on the answers. It resumes from `checkpoint`."""
    model.train()
    peak_rates = [optimizer.defaults["lr"] for optimizer in optimizers]
    named = model.named_parameters(remove_duplicate=False)
    frozen = {name for name, weights in named if not weights.requires_grad}
    done = _restore(model, optimizers, checkpoint, not frozen) if checkpoint.exists() else 0
    advance(done)
    for step, batch in islice(enumerate(batches, start=1), done, steps):
        _add_gradients(model, batch, micro_batch_size or len(batch))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / steps / _DECAY_SHARE)
        for optimizer, rate in zip(optimizers, peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        if step % checkpoint_every == 0:
            weights = {k: v for k, v in model.state_dict().items() if k not in frozen}
            with atomic_write(checkpoint, binary=True) as file:
                torch.save((step, [weights, *(each.state_dict() for each in optimizers)]), file)
        advance(1)


def build_tokenizer(precursors: Iterable[str], conditions: Iterable[Conditions] = ()) -> Any:
    """One token for each precursor, which still decodes to the fenced list that rewards read."""
    tokens = [_PAD, _END, _UNKNOWN, *_MARKS, *sorted(SYMBOLS), *map(_precursor_token, precursors)]
    if firings := sorted({token for each in conditions for token in _firing_tokens(each)}):
        tokens += [*_OBJECT_MARKS, *firings]
    tokenizer = Tokenizer(models.WordLevel({token: i for i, token in enumerate(tokens)}, _UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    # The commas within a set cost no token: they are put back between adjacent quotes.
    tokenizer.decoder = decoders.Sequence([decoders.Fuse(), decoders.Replace('""', '", "')])
    return PreTrainedTokenizerFast(  # type: ignore[no-untyped-call]
        tokenizer_object=tokenizer,
        pad_token=_PAD,
        eos_token=_END,
        unk_token=_UNKNOWN,
        padding_side="left",
        model_input_names=["input_ids", "attention_mask"],
        chat_template=_CHAT_TEMPLATE,
    )


def encode_example(
    tokenizer: Any,
    target: str,
    sets: Sequence[Sequence[str]],
    conditions: Sequence[Conditions] = (),
) -> tuple[list[int], list[int]]:
    """The tokens of the question and of its answer."""
    listed = _NEXT.join(", ".join(map(_precursor_token, each)) for each in sets)
    encode = tokenizer.backend_tokenizer.encode
    if not conditions:
        return encode(target + _ASK).ids, encode(_OPEN + listed + _CLOSE + _END).ids
    opening, between, closing = _OBJECT_MARKS
    tokens: list[str] = []
    for each, fired in zip(sets, conditions, strict=True):
        tokens += [between if tokens else opening, *map(_precursor_token, each)]
        tokens += _firing_tokens(fired)
    return encode(target + _ASK).ids, tokenizer.convert_tokens_to_ids([*tokens, closing, _END])


class Muon(torch.optim.Optimizer):
    """The Muon optimizer (Jordan et al., 2024), in the weights' own precision.

    Torch's works in bfloat16, which is about ten times slower on a CPU without instructions for it.
    """

    def __init__(self, matrices: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                average = self.state[weights].setdefault("average", torch.zeros_like(weights))
                average.lerp_(weights.grad, 1 - _MOMENTUM)
                direction = _orthogonalized(weights.grad.lerp(average, _MOMENTUM))
                update = direction * _UPDATE_SIZE * max(weights.shape) ** 0.5
                weights -= group["lr"] * (update + group["weight_decay"] * weights)


def _build_model(settings: WarmStart, tokenizer: Any) -> Any:
    config = transformers.AutoConfig.for_model(
        "qwen3",
        vocab_size=len(tokenizer),
        hidden_size=settings.hidden_size,
        intermediate_size=2 * settings.hidden_size,
        num_hidden_layers=settings.layers,
        num_attention_heads=_HEADS,
        num_key_value_heads=_HEADS,
        head_dim=settings.hidden_size // _HEADS,
        rope_parameters={"rope_type": "default", "rope_theta": 1000.0},
        initializer_range=0.08,
        tie_word_embeddings=True,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    return transformers.Qwen3ForCausalLM(config)  # type: ignore[no-untyped-call]


def _tie_to_elements(model: Any, tokenizer: Any, elements: dict[str, list[str]]) -> None:
    """Start each precursor near its elements, so that copying an element finds its sources."""
    embeddings, ids = model.get_input_embeddings().weight.data, tokenizer.get_vocab()
    for name, symbols in elements.items():
        if symbols:
            own = ids[_precursor_token(name)]
            theirs = embeddings[[ids[symbol] for symbol in symbols]]
            embeddings[own] = embeddings[own] / 2 + theirs.sum(0) / len(symbols) ** 0.5


def _optimizers(model: Any, settings: WarmStart) -> list[torch.optim.Optimizer]:
    """Muon for the layers' matrices: at this size it learns much more per step than AdamW."""
    matrices = [weights for weights in model.model.layers.parameters() if weights.ndim == 2]
    others = [weights for weights in model.parameters() if all(weights is not m for m in matrices)]
    return [
        Muon(matrices, settings.learning_rate, weight_decay=0.03),
        torch.optim.AdamW(others, _EMBEDDING_RATE, betas=(0.9, 0.98), weight_decay=0),
    ]


def _length(tokens: _Tokens) -> int:
    # Coarse, so that epochs don't repeat their batches.
    return len(tokens[1]) // 4


def _whole_length(tokens: _Tokens) -> int:
    return sum(map(len, tokens)) // 8


def _answer(example: SftExample) -> str:
    if example.conditions:
        return fenced_recipes(list(zip(example.sets, example.conditions, strict=True)))
    # Spaces would be a fifth of the tokens.
    return f"```python\n{json.dumps(example.sets, ensure_ascii=False, separators=(',', ':'))}\n```"


def _restore(
    model: Any, optimizers: Sequence[torch.optim.Optimizer], checkpoint: Path, strict: bool
) -> int:
    """Load the checkpoint, and return its step."""
    step, (weights, *states) = torch.load(checkpoint, map_location=model.device)
    own = model.state_dict()
    # A tiny model's vocabulary comes from its SFT data, which another release writes differently.
    if any(name in own and own[name].shape != each.shape for name, each in weights.items()):
        logger.warning("Warning: the vocabulary has changed since the run began, so SFT restarts.")
        return 0
    model.load_state_dict(weights, strict=strict)
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
    return int(step)


def _add_gradients(model: Any, batch: list[_Tokens], at_once: int) -> None:
    """Those of the whole batch's mean loss. Memory is needed for `at_once` examples alone."""
    answer_tokens = sum(len(answer) for _, answer in batch)
    for start in range(0, len(batch), at_once):
        part = batch[start : start + at_once]
        inputs = _padded([question + answer for question, answer in part], 0)
        labels = _padded([[_NO_LABEL] * len(q) + answer for q, answer in part], _NO_LABEL)
        inputs, labels = inputs.to(model.device), labels.to(model.device)
        with in_own_precision(model):
            loss = model(input_ids=inputs, labels=labels, use_cache=False).loss
        (loss * (sum(len(answer) for _, answer in part) / answer_tokens)).backward()


def _padded(rows: Sequence[list[int]], filler: int) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], True, filler)


def _precursor_token(precursor: str) -> str:
    return json.dumps(precursor, ensure_ascii=False)


def _firing_tokens(fired: Conditions) -> tuple[str, str]:
    return f'], "temperature_c": {fired.temperature_c}', f', "atmosphere": "{fired.atmosphere}"}}'


def _orthogonalized(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values brought near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    first, third, fifth = _QUINTIC
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix
