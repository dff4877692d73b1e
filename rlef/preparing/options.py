"""The choices in preparing a dataset."""

import os
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ..baseline.precedents import MAX_SHOTS

SplitBy = Literal["system", "random", "column", "year"]


class PrepareOptions(BaseModel):
    """Each source is the name of a release, or the path of a file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    sources: tuple[str, ...] = Field(default=("solid-state",), min_length=1)
    # None is by a table's own column where it has one, and otherwise by system.
    split_by: SplitBy | None = None
    seed: int = 0
    split_column: str | None = None
    year_column: str | None = None
    # The first years of those splits. None takes the year that comes nearest the usual share.
    validation_from: int | None = Field(default=None, ge=1800, lt=2200)
    test_from: int | None = Field(default=None, ge=1800, lt=2200)
    # Benchmarks, tables or prepared datasets, whose test systems are left out.
    exclude: tuple[str, ...] = ()
    expand_variables: bool = False
    keep_open_targets: bool = False
    # Of a text-mined release. A table's rows are always kept.
    keep_typos: bool = False
    # Whether each row gets what the term `precedent` needs.
    precedents: bool = True
    # How many of the training split's nearest recipes each prompt in the trainers' files shows.
    shots: int = Field(default=0, ge=0, le=MAX_SHOTS)

    @field_validator("sources", "exclude", mode="before")
    @classmethod
    def _as_texts(cls, sources: Any) -> Any:
        listed = sources if isinstance(sources, list | tuple) else [sources]
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in listed]

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.split_by != "year" and (self.year_column or self.validation_from or self.test_from):
            raise ValueError("the years and their column are for --split-by year")
        if self.split_column and self.split_by not in (None, "column"):
            raise ValueError(f"a split column is of no use to --split-by {self.split_by}")
        if self.validation_from and self.test_from and self.validation_from > self.test_from:
            raise ValueError("the validation years must come before the test years")
        return self
