"""Builds a small Qwen3-architecture model and teaches it lessons by next-token prediction."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from ....errors import InputError
from ....files.writing import atomic_folder
from ....notices import no_notices
from ...dataset.examples import Example
from ...generation.model_folder import save_defaults
from ...stages import Stage
from ..batching import endless_batches
from ..recipe import Recipe, WarmStart
from ..run_folder import RunFolder
from .learning import Tokens, fit
from .lessons import Teacher
from .muon import Muon
from .tokenizer import build_tokenizer, encode_lesson, precursor_token

_HEADS = 4
_EMBEDDING_RATE = 1e-2
_SETS_IN_A_REHEARSAL = 3


def warm_start(
    recipe: Recipe, settings: WarmStart, train: Sequence[Example], run: RunFolder, stage: Stage
) -> None:
    """Leave a model in `run.start`."""
    sets = min(recipe.k, _SETS_IN_A_REHEARSAL) if recipe.hardware.rehearsal else recipe.k
    teacher = Teacher(train, settings, sets, recipe.seed, recipe.scorer())
    lessons = []
    with stage("Writing lessons", len(teacher)) as advance, no_notices():
        for lesson in teacher.lessons():
            lessons.append(lesson)
            advance(1)
    if not lessons:
        raise InputError("the training split is too small for a warm start: no precursor recurs")
    precursors = sorted({name for lesson in lessons for each in lesson.sets for name in each})
    tokenizer = build_tokenizer(precursors, {each for one in lessons for each in one.conditions})
    encoded = [encode_lesson(tokenizer, *lesson) for lesson in lessons]
    if recipe.trainer == "verl":
        # It takes this architecture for Qwen's, and looks these up.
        tokenizer.add_tokens(["\n", "<|im_end|>"])
    transformers.set_seed(recipe.seed)
    model = _build_model(settings, tokenizer)
    _tie_to_elements(model, tokenizer, {name: teacher.elements(name) for name in precursors})
    batches = endless_batches(encoded, settings.batch_size, recipe.seed, _length)
    model.to("cuda" if torch.cuda.is_available() and not recipe.hardware.rehearsal else "cpu")
    with stage("Warm start", settings.steps) as advance:
        optimizers, checkpoint = _optimizers(model, settings), run.checkpoints / "warm_start.pt"
        fit(model, optimizers, batches, settings.steps, checkpoint, advance)
    # GRPO may train the output layer, which must then be apart from the embeddings.
    model.config.tie_word_embeddings = False
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())
    with atomic_folder(run.start) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        save_defaults(draft, recipe.template(), recipe.sampling())


def _length(tokens: Tokens) -> int:
    # Coarse, so that epochs don't repeat their batches.
    return len(tokens[1]) // 4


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
            own = ids[precursor_token(name)]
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
