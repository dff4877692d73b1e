"""What a back end is given and what it gives back."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import psutil
from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from ...component import Component
from ...scoring.scorer import Scorer
from ..prompts.prompt import Prompt

if TYPE_CHECKING:
    from ..baseline.suggesting import Suggestion


class Sampling(BaseModel):
    """How tokens are drawn. The defaults are the paper's; temperature 0 is greedy."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    temperature: float = Field(default=0.2, ge=0)
    max_tokens: int = Field(default=2048, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**63)
    top_p: float | None = Field(default=None, gt=0, le=1)

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Back ends pass the dump on to engines, which take no None."""
        return {key: value for key, value in dump(self).items() if value is not None}


@dataclass(frozen=True)
class Reply:
    """One completion. `finish_reason` is "length" if it was cut off; unknown counts are None."""

    completion: str
    finish_reason: str = "stop"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Backend(Component):
    """A source of completions. Its fields are its options."""

    needs_model: ClassVar[bool] = True
    """False if it answers by itself, quickly and without a GPU, as the baseline does."""
    is_deterministic: ClassVar[bool] = False
    """Whether a target gets the same reply whatever the sampling."""
    needs_own_process: ClassVar[bool] = False
    """Whether it holds the GPU until its process ends, so that training must run it apart."""
    marks_reasoning: ClassVar[bool] = False
    """Whether a reply starts with any marker by which the chat template opened its reasoning."""
    free_on_resume: ClassVar[frozenset[str]] = frozenset()
    """Options that govern only how the work is done, so that a resumed run may change them."""

    @abstractmethod
    def generate(
        self, targets: Sequence[str], prompt: Prompt, sampling: Sampling
    ) -> Iterator[tuple[int, Reply]]:
        """Give each target's index and reply once, in any order, as soon as it is ready.

        The run's clock starts when this returns: load the model first, then return an iterator.
        For several samples a target it is called once a seed, unless it has a further parameter,
        `seeds`, which then gets each target's.
        """

    def reading_with(self, scorer: Scorer) -> Self:
        """The back end for a run with this scorer, whose `reader` has the user's normalizers."""
        return self

    def identity(self) -> dict[str, Any]:
        """What else decides the replies, such as checksums of the files that options name.

        A resumed run must have the same. If a file's record lacks one of the keys, an earlier
        version of the back end wrote it.
        """
        return {}

    def samples_asked(self) -> object:
        """The number of replies a target that its own options ask for, if they do."""
        return None

    def suggestions(self, target: str) -> Sequence["Suggestion"]:
        """The probabilities and precedents behind the reply that `generate` gave the target."""
        return ()

    def departures(self) -> list[str]:
        """Each setting that could not be kept so far, as a sentence for the user and the record."""
        return []

    def peak_memory_bytes(self) -> int | None:
        """The most memory used so far where the model runs; by default, this process's."""
        return process_peak_memory()


def for_marked_reasoning(scorer: Scorer) -> Scorer:
    """Where all reasoning shows its marker, a list before a cut-off remark is no draft."""
    is_stated = "require_reasoning_end" in scorer.config.model_fields_set
    return scorer if is_stated else scorer.with_options(require_reasoning_end=False)


def process_peak_memory() -> int:
    """The most bytes that this process has held in RAM."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
