"""The reward over HTTP. A request holds only text to score: the config is fixed at the start."""

from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from ... import __version__
from ...errors import InputError, SynreasonError
from ...lab.shortcuts import verify
from ...scoring.scorer import Score, Scorer
from ..openrlhf import score_queries
from ..scoring import read_sample, scorer_for_prompt, warn_once
from .gate import Gate, refusal
from .messages import (
    FAULTS_SHOWN,
    AnyTruth,
    ClosedRequest,
    Health,
    OpenRlhfRewards,
    RecipeToVerify,
    Refusal,
    Result,
    Results,
    Sample,
    SlimeSample,
)
from .settings import ServiceSettings

_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "The token is missing or wrong."},
    408: {"model": Refusal, "description": "The body came too slowly."},
    413: {"model": Refusal, "description": "The body is over the limit."},
    422: {"model": Refusal, "description": "A wrong field or reference, or too large a batch."},
}


def guarded_app(settings: ServiceSettings) -> FastAPI:
    """No routes yet, but the token, the limits and short refusals."""
    # FastAPI's documentation pages load scripts from other hosts, so only the schema is served.
    app = FastAPI(title="synreason", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, settings=settings)
    app.add_exception_handler(RequestValidationError, _refuse_request)
    app.add_exception_handler(SynreasonError, _report_error)
    return app


def create_app(scorer: Scorer, settings: ServiceSettings) -> FastAPI:
    app = guarded_app(settings)
    batch_limit = Field(max_length=settings.max_batch, fail_fast=True)

    class Batch(ClosedRequest):
        samples: Annotated[list[Sample], batch_limit]

    class OpenRlhfQueries(BaseModel):
        query: Annotated[list[str], batch_limit]
        prompts: Annotated[list[str], batch_limit]
        labels: Annotated[list[AnyTruth], batch_limit]

    def result(sample: Sample, place: str) -> Result:
        score = read_sample(
            scorer,
            place,
            sample.completion,
            sample.references,
            sample.target,
            truncated=sample.was_cut_off,
            beside=dict(sample),
        ).score()
        return _as_result(score, scorer)

    @app.get("/health")
    async def health() -> Health:
        """Name the reward that this service gives. Needs no token."""
        return Health(version=__version__, config=scorer.name, fingerprint=scorer.fingerprint)

    @app.post("/score", responses=_REFUSALS)
    def score(sample: Sample) -> Result:
        """Score one completion."""
        return result(sample, "the sample")

    @app.post("/score/batch", responses=_REFUSALS)
    def score_batch(batch: Batch) -> Results:
        """Score several completions, in their order."""
        return Results(scores=[result(s, f"samples.{i}") for i, s in enumerate(batch.samples)])

    @app.post("/openrlhf", responses=_REFUSALS)
    def openrlhf(queries: OpenRlhfQueries) -> OpenRlhfRewards:
        """OpenRLHF's remote reward. Each query is its prompt followed by the response."""
        rewards = score_queries(scorer, queries.query, queries.prompts, queries.labels)
        return OpenRlhfRewards(**rewards)

    @app.post("/slime", responses=_REFUSALS)
    def slime(sample: SlimeSample) -> float:
        """slime's remote reward. The reply is the bare number."""
        informed = scorer_for_prompt(scorer, sample.prompt)
        return read_sample(informed, "the sample", sample.response, sample.label).score().reward

    @app.post("/verify", responses=_REFUSALS)
    def verify_recipe(recipe: RecipeToVerify) -> dict[str, Any]:
        """Check, balance and weigh one recipe. A failed check is a verdict, not an error."""
        return verify(**dict(recipe), scorer=scorer).results()

    return app


def _as_result(score: Score, scorer: Scorer) -> Result:
    return Result(
        reward=score.reward,
        rank=score.rank,
        status=score.status,
        components=dict(score.components),
        fingerprint=scorer.fingerprint,
    )


async def _refuse_request(request: Request, error: Exception) -> JSONResponse:
    """One short line; FastAPI's own reply would repeat the whole body for each fault."""
    assert isinstance(error, RequestValidationError)
    faults = [
        f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}"
        for fault in error.errors()[:FAULTS_SHOWN]
    ]
    if "json" not in request.headers.get("content-type", ""):
        faults = ["send JSON, with the header Content-Type: application/json"]
    return await _report_error(request, InputError("; ".join(faults)))


async def _report_error(request: Request, error: Exception) -> JSONResponse:
    # Trainers log the status code at best, so the cause goes to the service's log too.
    warn_once(f"refused a request to {request.url.path}: {error}")
    return refusal(422 if isinstance(error, InputError) else 500, str(error))
