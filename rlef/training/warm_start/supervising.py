"""Teaches a pretrained model the format and one line of reasoning, and no target's recipe."""

import json
from collections.abc import Sequence
from itertools import islice
from typing import Any

import peft
import torch
import transformers

from ....adapters.templates import ChatFormat
from ....errors import ConfigError, InputError
from ....files.writing import atomic_folder
from ....parsers.answers.reasoning import CLOSING_TAG, OPENING_TAG, open_marker
from ...dataset.examples import Example
from ...generation.model_folder import save_defaults
from ...prompts.prompt import fenced_recipes
from ...stages import Stage, unreported
from ..batching import endless_batches
from ..machine_checks import uses_cpu_bfloat16
from ..model_checks import template_options
from ..recipe import Recipe, Supervised, WarmStart
from ..run_folder import RunFolder
from .learning import Tokens, fit
from .lessons import Lesson, Teacher

_CHECKPOINT_EVERY = 20


def supervised_start(
    recipe: Recipe, train: Sequence[Example], run: RunFolder, stage: Stage = unreported
) -> None:
    """Leave in `run.start` the model with its lessons merged in."""
    settings = recipe.supervised or Supervised()
    teacher = Teacher(train, WarmStart(), recipe.k, recipe.seed, recipe.scorer())
    on_gpu = torch.cuda.is_available()
    dtype = "bfloat16" if on_gpu or uses_cpu_bfloat16(recipe) else "float32"
    tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.model)
    chat, prompt = ChatFormat(tokenizer, template_options(recipe)), recipe.template()

    def encoded(lesson: Lesson) -> Tokens:
        question = chat.render(prompt.messages(lesson.target))
        answer = _reasoning(recipe, question, teacher.elements(lesson.target)) + _answer(lesson)
        texts = [question, answer + tokenizer.eos_token]
        asked, answered = tokenizer(texts, add_special_tokens=False)["input_ids"]
        return asked, answered

    drawn = endless_batches(train, 1, recipe.seed)
    targets = (each.target for [each] in islice(drawn, settings.steps * settings.batch_size))
    if not (lessons := [encoded(e) for e in map(teacher.first_lesson, targets) if e.sets]):
        raise InputError("the training split is too small for lessons: no precursor recurs")
    batches = endless_batches(lessons, settings.batch_size, recipe.seed, lambda t: len(t[1]) // 16)

    transformers.set_seed(recipe.seed)
    base: Any = transformers.AutoModelForCausalLM.from_pretrained(
        str(recipe.model), dtype=dtype, attn_implementation=None if on_gpu else "eager"
    )
    rank = settings.lora_rank
    lora = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
    model: Any = peft.get_peft_model(base.to("cuda" if on_gpu else "cpu"), lora)
    learnt = [weights for weights in model.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learnt, settings.learning_rate, weight_decay=0)
    with stage("Supervised start", settings.steps) as advance:
        fit(
            model,
            [optimizer],
            batches,
            settings.steps,
            run.checkpoints / "supervised.pt",
            advance,
            _CHECKPOINT_EVERY,
            recipe.grpo.micro_batch_size,
        )
    with atomic_folder(run.start) as draft:
        model.merge_and_unload().save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        save_defaults(draft, prompt, recipe.sampling())


def _reasoning(recipe: Recipe, question: str, elements: Sequence[str]) -> str:
    opened = open_marker(question)
    if opened not in ("", OPENING_TAG):
        raise ConfigError(f"lessons reason in {OPENING_TAG} tags, and the template opens {opened}")
    if not (recipe.thinking or opened):
        return ""
    return f"{'' if opened else OPENING_TAG}Need {' '.join(elements)}{CLOSING_TAG}\n"


def _answer(lesson: Lesson) -> str:
    if lesson.conditions:
        return fenced_recipes(list(zip(lesson.sets, lesson.conditions, strict=True)))
    # Spaces would be a fifth of the tokens.
    return f"```python\n{json.dumps(lesson.sets, ensure_ascii=False, separators=(',', ':'))}\n```"
