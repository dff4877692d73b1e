"""Several replies for a target, each under its own seed."""

import inspect
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ...errors import ConfigError, PluginError
from ..dataset.examples import Example
from ..dataset.splits import draw
from ..prompts.prompt import Prompt
from .backend import Backend, Reply, Sampling
from .backends.openai import OpenAIBackend

MAX_SAMPLES = 10_000
# Some servers keep a seed in 32 signed bits.
_SEEDS = 2**31


@dataclass(frozen=True)
class Request:
    """One reply that is owed. `sample` counts a target's replies from 0."""

    example: Example
    sample: int
    seed: int
    # Whether the run has any target more than once.
    is_among_samples: bool

    @property
    def key(self) -> str:
        return row_key(self.example.target, self.example.references)

    def row(self, reply: Reply) -> dict[str, Any]:
        example = self.example
        row = {"target": example.target, "references": example.references, "system": example.system}
        numbered = {"sample": self.sample, "seed": self.seed} if self.sample else {}
        return row | asdict(reply) | numbered | example.beside_references()


def row_key(target: object, references: object) -> str:
    return json.dumps([target, references])


def samples_asked(backend: Backend, samples: int | None) -> int:
    """How many replies each target gets. OpenAI's `n` is another way to say it."""
    n = backend.extra_body.get("n") if isinstance(backend, OpenAIBackend) else None
    if n is not None and samples is not None and n != samples:
        raise ConfigError(f"{samples} samples a target were asked for, and extra_body has n={n!r}")
    count = next((each for each in (samples, n) if each is not None), 1)
    if type(count) is not int or not 1 <= count <= MAX_SAMPLES:
        raise ConfigError(f"samples a target must be from 1 to {MAX_SAMPLES:,}, not {count!r}")
    return count


def requests_for(examples: Sequence[Example], samples: int, seed: int) -> list[Request]:
    """A repeated target's rows are samples too. Asking for more changes no earlier one's seed."""
    repeats = Counter(example.target for example in examples)
    is_among_samples = samples > 1 or len(repeats) < len(examples)
    # Numbered in an order of their own, since a resumed run may list its targets in another.
    seen: Counter[str] = Counter()
    firsts = [0] * len(examples)
    for place in sorted(range(len(examples)), key=lambda place: examples[place].references):
        firsts[place] = seen[examples[place].target]
        seen[examples[place].target] += 1
    # Not seed + 1, which would share samples with the run under the next seed.
    offset = int(draw("samples", seed) * _SEEDS)
    return [
        Request(example, sample, (offset + sample) % _SEEDS if sample else seed, is_among_samples)
        for example, first in zip(examples, firsts, strict=True)
        for sample in range(first, samples * repeats[example.target], repeats[example.target])
    ]


def rounds(
    requests: Sequence[Request], backend: Backend, prompt: Prompt, sampling: Sampling
) -> Iterator[Iterator[tuple[Request, Reply]]]:
    """Start the back end, once if it takes `seeds` and otherwise once a seed, for its replies."""
    if not requests:
        return
    generate: Any = backend.generate
    if requests[0].is_among_samples and "seeds" in inspect.signature(generate).parameters:
        targets, seeds = [r.example.target for r in requests], [r.seed for r in requests]
        yield _checked(generate(targets, prompt, sampling, seeds=seeds), requests, backend.name)
        return
    by_seed: defaultdict[int, list[Request]] = defaultdict(list)
    for request in requests:
        by_seed[request.seed].append(request)
    for seed, group in by_seed.items():
        own = sampling if seed == sampling.seed else sampling.model_copy(update={"seed": seed})
        replies = generate([request.example.target for request in group], prompt, own)
        yield _checked(replies, group, backend.name)


def _checked(
    replies: Iterator[tuple[int, Reply]], requests: Sequence[Request], name: str
) -> Iterator[tuple[Request, Reply]]:
    """Hold a back end to one reply for each request."""
    owed = set(range(len(requests)))
    for index, reply in replies:
        if index not in owed:
            raise PluginError(f"back end {name!r} repeated or made up index {index!r}")
        if not (isinstance(reply, Reply) and isinstance(reply.completion, str)):
            raise PluginError(f"back end {name!r} must give a Reply that holds text")
        owed.remove(index)
        yield requests[index], reply
    if owed:
        target = requests[min(owed)].example.target
        raise PluginError(f"back end {name!r} gave no reply for {target}")
