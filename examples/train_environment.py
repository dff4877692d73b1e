"""SFT on the tool format, then GRPO in `SynthesisEnv` through TRL. It runs on a CPU.

pip install '.[trl]'
synreason data prepare --out data
python examples/train_environment.py
"""

import argparse
import json
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import add_response_schema, parse_response, qwen3_chat_template

from synreason.adapters.environment import SynthesisEnv, call_tool
from synreason.files.row_writing import write_rows
from synreason.files.writing import atomic_folder
from synreason.rlef import evaluate, predict, read_split
from synreason.rlef.dataset.examples import sample
from synreason.rlef.generation.backends.transformers import share_output_layer
from synreason.rlef.training.data import endless_batches
from synreason.rlef.training.hardware import in_own_precision
from synreason.rlef.training.sft import fit
from synreason.scoring.precedents import sets_in

parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
add = parser.add_argument
add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder")
add("--data", default="data", help="a prepared dataset")
add("--out", type=Path, default="runs/environment", help="the run's folder")
add("--k", type=int, default=2, help="sets in an answer")
add("--results", type=int, default=2, help="recipes that a search returns")
add("--sft-steps", type=int, default=400, help="of four episodes each")
add("--grpo-steps", type=int, default=30, help="of one update each")
add("--grpo-targets", type=int, default=8, help="in a step, with four episodes each")
add("--grpo-learning-rate", type=float, default=2e-4, help="at the first step")
add("--test-targets", type=int, default=300, help="to evaluate on")
add("--until", choices=["sft", "grpo"], help="stop after this stage")
options = parser.parse_args()

SEARCH = "search_literature"
TOKENS_IN_A_TURN = 96
STEPS_ON_THE_CALL = 20
EPISODES_AT_ONCE = 25
ON_GPU = torch.cuda.is_available()
IN_BFLOAT16 = ON_GPU or torch.cpu._is_avx512_bf16_supported()
LORA = {"r": 16, "lora_alpha": 16, "target_modules": "all-linear", "task_type": "CAUSAL_LM"}
# ChatML with Qwen's tool calls. On a CPU every token costs, so it names the tools without
# describing them, and drops the keys and spaces from their results.
CHAT_TEMPLATE = """\
{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' }}
{%- if message.role == 'tool' %}
{{- message.content | replace('{"target": ', '') | replace(', "precursors": ', ':')
    | replace(']}', ']') | replace(', ', ',') }}
{%- else %}{{ message.content }}{% endif %}
{%- for tool in tools or [] if message.role == 'system' %} {{ tool.function.name }}{% endfor %}
{%- for call in message.tool_calls %}
{{- '<tool_call>' + call.function | tojson(separators=(',', ':')) + '</tool_call>' }}
{%- endfor %}{{ '<|im_end|>\\n' }}{% endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}\
"""


def make_env(tools=(SEARCH,)):
    return SynthesisEnv(
        options.data, "precedent", tools=tools, max_turns=1, search_results=options.results
    )


def row_of(example):
    prompt = [{"role": "system", "content": "Precursors"}]
    prompt.append({"role": "user", "content": example.target})
    truth = {"target": example.target, "references": [*map(list, example.references)]}
    return {"prompt": prompt, **truth, "precedents": example.precedents, "sets_asked": options.k}


def load(source):
    tokenizer = AutoTokenizer.from_pretrained(source, padding_side="left")
    # TRL picks the parser of tool calls by the template, and ours writes them as Qwen's does.
    tokenizer.chat_template = qwen3_chat_template
    add_response_schema(tokenizer).chat_template = CHAT_TEMPLATE
    model = AutoModelForCausalLM.from_pretrained(
        source,
        dtype=torch.bfloat16 if IN_BFLOAT16 else torch.float32,
        attn_implementation=None if ON_GPU else "eager",
    )
    share_output_layer(model)
    return tokenizer, model.to("cuda" if ON_GPU else "cpu")


def save(tokenizer, model, stage):
    with atomic_folder(options.out / stage) as draft:
        model.merge_and_unload().save_pretrained(draft)
        tokenizer.save_pretrained(draft)


def encode(tokenizer, messages, env, *, asks=True):
    tools = [getattr(env, name) for name in env.tools] or None
    return tokenizer.apply_chat_template(
        messages, tools=tools, add_generation_prompt=asks, return_dict=False
    )


def sft_turns(tokenizer, example, *, offered=True, searches=True):
    """The model's turns in one episode, each with all that it follows. The result is real."""
    env, row = make_env([SEARCH] * offered), row_of(example)
    env.reset(**row)
    messages = row["prompt"]
    if offered and searches:
        call = {"name": SEARCH, "arguments": {"target": example.target}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [{"function": call}]})
        messages.append({"role": "tool", "content": env.search_literature(example.target)})
    # The literature's set, and then the baseline's others.
    sets = map(sorted, [example.references[0], *sets_in(example.precedents)])
    answer = json.dumps([*dict.fromkeys(map(tuple, sets))][: options.k], separators=(",", ":"))
    messages.append({"role": "assistant", "content": f"```python\n{answer}\n```"})
    for place in range(2, len(messages), 2):
        question = encode(tokenizer, messages[:place], env)
        whole = encode(tokenizer, messages[: place + 1], env, asks=False)
        # Without the line break after the end of the turn.
        yield question, whole[len(question) : -1]


def sft_batches(tokenizer, train):
    """Two episodes with a search, one that leaves the tool unused, and one without it."""
    turns = partial(sft_turns, tokenizer)
    for step, (*searched, unused, bare) in enumerate(endless_batches(train, 4, 0, size_of)):
        calls, answers = zip(*map(turns, searched), strict=True)
        # One token decides on a call. The first steps show little else, or it is learnt late.
        if step < STEPS_ON_THE_CALL:
            yield [*calls, *turns(bare, offered=False)]
        else:
            yield [*calls, *answers, *turns(unused, searches=False), *turns(bare, offered=False)]


def size_of(example):
    """Targets of one size go together, which spares padding."""
    return len(example.references[0])


def run_sft(train):
    tokenizer, model = load(options.model)
    model = get_peft_model(model, LoraConfig(**LORA))
    learnt = [weights for weights in model.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learnt, 1e-3, weight_decay=0)
    with tqdm(desc="SFT", total=options.sft_steps) as bar:
        batches, checkpoint = sft_batches(tokenizer, train), options.out / "sft.pt"
        fit(model, [optimizer], batches, options.sft_steps, checkpoint, bar.update, 20, 2)
    save(tokenizer, model, "sft")


class Trainer(GRPOTrainer):
    def compute_loss(self, *given, **named):
        # It spares a CPU a fifth of its work.
        with in_own_precision(self.model):
            return super().compute_loss(*given, **named)


def run_grpo(train):
    tokenizer, model = load(options.out / "sft")
    batches = endless_batches(train, options.grpo_targets, 1, size_of)
    rows = [row_of(each) for batch in islice(batches, options.grpo_steps) for each in batch]
    args = GRPOConfig(
        output_dir=str(options.out / "checkpoints"),
        max_steps=options.grpo_steps,
        num_generations=4,
        per_device_train_batch_size=4,
        gradient_accumulation_steps=options.grpo_targets,
        shuffle_dataset=False,
        temperature=0.8,
        max_tool_calling_iterations=1,
        max_completion_length=(2 + options.results) * TOKENS_IN_A_TURN,
        generation_kwargs={"max_new_tokens": TOKENS_IN_A_TURN},
        pad_to_multiple_of=None,
        learning_rate=options.grpo_learning_rate,
        use_cpu=not ON_GPU,
        bf16=IN_BFLOAT16,
        gradient_checkpointing=False,
        logging_steps=1,
        save_steps=2,
        save_total_limit=2,
        report_to="none",
    )
    trainer = Trainer(
        model,
        environment_factory=make_env,
        args=args,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        peft_config=LoraConfig(**LORA),
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(args.output_dir))
    trainer.save_state()  # each step's metrics, in trainer_state.json
    save(tokenizer, trainer.model, "grpo")


@torch.no_grad()
def play(tokenizer, model, examples, tools):
    """Greedy episodes, as rows for `evaluate`: one search and an answer, or an answer alone.

    Whether a turn opens a call is fixed, so that the two accuracies show what a search is worth.
    """
    rows, envs = [row_of(each) for each in examples], [make_env(tools) for _ in examples]
    for row, env in zip(rows, envs, strict=True):
        env.reset(**row)
    opening = tokenizer.encode("<tool_call>", add_special_tokens=False)[0]
    waiting, end = range(len(rows)), tokenizer.eos_token_id

    def steer(is_call, width, ids, scores):
        if ids.shape[1] > width:
            return scores
        return scores.index_fill(1, ids.new_tensor([opening]), 1e4 if is_call else -1e4)

    for is_call in [True, False] if tools else [False]:
        prompts = {n: encode(tokenizer, rows[n]["prompt"], envs[n]) for n in waiting}
        order, waiting = sorted(prompts, key=lambda n: len(prompts[n])), []
        for start in range(0, len(order), EPISODES_AT_ONCE):
            batch = order[start : start + EPISODES_AT_ONCE]
            inputs = tokenizer.pad({"input_ids": [prompts[n] for n in batch]}, return_tensors="pt")
            width = inputs["input_ids"].shape[1]
            output = model.generate(
                **inputs.to(model.device),
                max_new_tokens=TOKENS_IN_A_TURN,
                do_sample=False,
                logits_processor=[partial(steer, is_call, width)],
                eos_token_id=end,
                return_dict_in_generate=True,
                output_logits=True,
            )
            written = output.sequences[:, width:].tolist()
            chances = output.logits[0].softmax(-1)[:, opening].tolist()
            for n, ids, chance in zip(batch, written, chances, strict=True):
                ids = ids[: ids.index(end) + 1] if end in ids else ids
                message = parse_response(tokenizer, ids, prefix=prompts[n])
                rows[n].setdefault("chance_of_a_call", chance)
                rows[n]["completion"] = tokenizer.decode(ids)
                rows[n]["prompt"].append(message)
                for call in (each["function"] for each in message.get("tool_calls") or ()):
                    reply = call_tool(envs[n], call["name"], call["arguments"])
                    rows[n]["prompt"].append({"role": "tool", "content": reply})
                if rows[n]["prompt"][-1] is not message:
                    waiting.append(n)
    for row, env in zip(rows, envs, strict=True):
        row |= {"episode": row.pop("prompt"), "searches": env.calls.count(SEARCH)}
    return rows


def report():
    test = sample(read_split(options.data, "test"), options.test_targets, 0)
    predicted = predict(data=options.data, sample=options.test_targets, k=options.k)
    runs = {"baseline": [each.row() for each in predicted]}
    for stage in ("sft", "grpo"):
        for name, tools in ((stage, ()), (f"{stage}_search", (SEARCH,))):
            path = options.out / f"{name}_{len(test)}.jsonl"
            if not path.exists():
                print(f"Playing {path.stem}", file=sys.stderr)
                write_rows(path, play(*load(options.out / stage), test, tools))
            runs[name] = [*map(json.loads, path.read_bytes().splitlines())]
    evaluation = evaluate(runs)

    def figures(accuracy):
        return {"top_1": accuracy.top_k[1], "mrr": accuracy.mrr}

    results = {name: figures(evaluation.accuracy(name)) for name in runs}
    for name in list(runs)[1:]:
        for key in ("searches", "chance_of_a_call"):
            results[name][key] = [fmean(row[key] for row in runs[name])]
    pairs = [("sft_search", "sft"), ("grpo_search", "grpo"), ("grpo_search", "sft_search")]
    results |= {" - ".join(pair): figures(evaluation.difference(*pair)) for pair in pairs}
    (options.out / "results.json").write_text(json.dumps(results, indent=2))
    print(f"{len(test)} test targets, K={options.k}, with 95% intervals")
    for name, result in results.items():
        cells = (
            f"{key} {value:.3f}" + (" [{:.3f}, {:.3f}]".format(*ends) if ends else "")
            for key, (value, *ends) in result.items()
        )
        print(f"{name:26}", *cells, sep="  ")


def keep_settings(stage, *keys):
    """A stage resumes only under the settings that it began with."""
    path, now = options.out / f"{stage}.json", {key: getattr(options, key) for key in keys}
    if path.exists() and (before := json.loads(path.read_text())) != now:
        sys.exit(f"{stage} began with {before}. Give those settings, or another --out")
    path.write_text(json.dumps(now))


train = [each for each in read_split(options.data, "train") if each.references]
if not all(each.precedents for each in train):
    sys.exit(f"{options.data} has no precedents. Prepare it without --no-precedents")
options.out.mkdir(parents=True, exist_ok=True)
for stage, run, keys in [
    ("sft", run_sft, ("model", "data", "k", "results", "sft_steps")),
    ("grpo", run_grpo, ("grpo_steps", "grpo_targets", "grpo_learning_rate")),
]:
    keep_settings(stage, *keys)
    if not (options.out / stage).exists():
        set_seed(0)
        run(train)
    if options.until == stage:
        break
else:
    report()
