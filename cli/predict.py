"""`synreason predict`: ask a model, or the baseline, for precursors."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..core.scorer import Scorer
from ..files.settings import validate
from ..files.writing import json_line
from ..rlef.data.dataset import Example, bare_example, read_examples, read_split, sample
from ..rlef.data.splits import SPLITS
from ..rlef.generation.backend import Backend, Reply, Sampling
from ..rlef.generation.backends.builtin import backend_catalog
from ..rlef.generation.model_folder import ModelDefaults, read_defaults
from ..rlef.generation.record import RunRecord
from ..rlef.generation.run import generate_file, generation_row, replies_for
from ..rlef.prompts.prompt import load_prompt
from .output import note, print_table, printable, progress
from .prompt_options import prompt_options


@click.command("predict")
@click.argument("formulas", nargs=-1)
@click.option("--data", metavar="FOLDER", help="A prepared dataset.")
@click.option("--split", type=click.Choice(SPLITS), help="Its split to answer.  [default: test]")
@click.option("--targets", "targets_file", metavar="FILE", help="A table of targets instead.")
@click.option("--sample", "n", type=click.IntRange(1), help="Answer only so many, drawn by --seed.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The generation file, NAME.jsonl. The same command again resumes it.",
)
@click.option(
    "--backend",
    "backend_name",
    metavar="NAME",
    help="baseline, transformers, vllm, openai, or a plugin's.  "
    "[default: openai with --base-url, transformers with --model, otherwise baseline]",
)
@click.option("--model", help="A name on the hub or the server, or a model's or adapter's folder.")
@click.option("--adapter", metavar="FOLDER", help="A LoRA adapter for --model.")
@click.option("--base-url", metavar="URL", help="The server, such as http://127.0.0.1:8000/v1.")
@click.option(
    "-o",
    "--option",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="An option of the back end, such as batch_size=8. `synreason plugins` lists them.",
)
@prompt_options
@click.option("--temperature", type=float, help="0 is greedy.  [default: 0.2]")
@click.option("--max-tokens", type=int, help="Longest reply, with its reasoning.  [default: 2048]")
@click.option("--seed", type=int, help="[default: 0]")
@click.option("--json", "as_json", is_flag=True, help="Print the rows, or with --out the record.")
def command(
    formulas: tuple[str, ...],
    data: str | None,
    split: str | None,
    targets_file: str | None,
    n: int | None,
    out: Path | None,
    backend_name: str | None,
    model: str | None,
    adapter: str | None,
    base_url: str | None,
    pairs: tuple[str, ...],
    prompt_source: str | None,
    k: int | None,
    thinking: bool | None,
    as_json: bool,
    temperature: float | None,
    max_tokens: int | None,
    seed: int | None,
) -> None:
    """Suggest precursors for FORMULAS, or for every target of a dataset's split.

    A folder made by `synreason train` brings its own prompt, K, temperature and token limit.
    """
    examples = _examples(formulas, data, split, targets_file)
    if not (out or formulas or as_json):
        raise click.UsageError("Give --out NAME.jsonl, for the replies to be written to.")
    flags = _given(model=model, adapter=adapter, base_url=base_url)
    backend = _backend(backend_name, flags, pairs, data)

    defaults = _defaults(backend)
    prompt = load_prompt(prompt_source or defaults.prompt, k, thinking)
    changes = _given(temperature=temperature, max_tokens=max_tokens, seed=seed)
    sampling = validate(Sampling, defaults.sampling.model_dump() | changes, "sampling")
    if n:
        examples = sample(examples, n, seed or 0)

    if out:
        with progress(backend.name, len(examples)) as advance:
            record = generate_file(out, examples, backend, prompt, sampling, advance)
        if as_json:
            click.echo(record.model_dump_json(indent=2))
        note(_summary(out, record))
        return
    targets = [example.target for example in examples]
    replies = dict(replies_for(targets, backend, prompt, sampling))
    for index, example in enumerate(examples):
        if as_json:
            click.echo(json_line(generation_row(example, replies[index])), nl=False)
        else:
            _print_reply(example.target, replies[index], prompt.k)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _examples(
    formulas: Sequence[str], data: str | None, split: str | None, targets_file: str | None
) -> list[Example]:
    if sum(map(bool, (formulas, split, targets_file))) > 1:
        raise click.UsageError("Give only one of FORMULAS, --split and --targets.")
    if formulas:
        scorer = Scorer()
        return [bare_example(formula, scorer) for formula in formulas]
    if targets_file:
        return read_examples(targets_file)
    if not data:
        raise click.UsageError("Give formulas, --data FOLDER or --targets FILE.")
    return read_split(data, split or "test")


def _backend(
    name: str | None, flags: dict[str, Any], pairs: Sequence[str], data: str | None
) -> Backend:
    options = dict(flags)
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.UsageError("Write each -o as KEY=VALUE.")
        try:
            # Plain values stay text, which validation turns into whatever the option needs.
            value = json.loads(text) if text.startswith(("{", "[")) or text == "null" else text
        except ValueError as error:
            raise click.UsageError(f"-o {key}: the value is not valid JSON: {error}") from None
        options[key.replace("-", "_")] = value
    if name is None:
        by_option = {"base_url": "openai", "model": "transformers", "adapter": "transformers"}
        name = next((by_option[key] for key in by_option if key in options), "baseline")
    catalog = backend_catalog()
    if name in catalog.classes and "data" in catalog.classes[name].model_fields:
        options = _given(data=data) | options
    if name == "baseline" and "data" not in options:
        raise click.UsageError(
            "The baseline counts a dataset's recipes: give --data FOLDER, made by "
            "`synreason data prepare --out FOLDER`. Or name a --model."
        )
    return catalog.build(name, options)


def _defaults(backend: Backend) -> ModelDefaults:
    for option in ("adapter", "model"):
        folder = getattr(backend, option, None)
        if isinstance(folder, str) and (defaults := read_defaults(folder)):
            return defaults
    return ModelDefaults(prompt=load_prompt())


def _summary(out: Path, record: RunRecord) -> str:
    facts = [f"{record.rows:,} rows"]
    if record.tokens_per_second:
        facts.append(f"{record.tokens_per_second:,.1f} tokens a second")
    if record.peak_memory_bytes:
        facts.append(f"peak memory {record.peak_memory_bytes / 1e9:.2f} GB")
    return f"{out}: {', '.join(facts)}."


def _print_reply(target: str, reply: Reply, k: int) -> None:
    without_references = Scorer("lenient", terms=["coverage"])
    sets = without_references.attempt(reply.completion, [], target).answer.sets[:k]
    cut_off = " (cut off: raise --max-tokens)" if reply.finish_reason == "length" else ""
    if sets:
        rows = [(rank, " + ".join(precursors)) for rank, precursors in enumerate(sets, start=1)]
        print_table(["rank", "precursors"], rows, title=target + cut_off)
    else:
        click.echo(printable(f"{target}: no answer in the reply{cut_off}\n{reply.completion}"))
    click.echo()
