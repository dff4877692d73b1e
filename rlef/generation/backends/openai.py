"""Chat completions from any server that speaks OpenAI's protocol."""

import os
import queue
import random
import threading
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import httpx
from pydantic import Field, PrivateAttr

from ....errors import ConfigError, InputError, SynreasonError
from ....parsers.replies import read_reply
from ...prompts.prompt import Prompt
from ..backend import Backend, Reply, Sampling
from .refusals import Refusals, refused_field

_PASSING_STATUSES = (408, 409, 425, 429)
_LONGEST_PAUSE = 60.0
_QUOTED_CHARACTERS = 300


class ServerError(SynreasonError):
    """A request failed for good."""


class _PassingError(Exception):
    """A request failed in a way that may not recur."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class OpenAIBackend(Backend):
    """Ask an OpenAI-compatible server, such as vLLM's."""

    name: ClassVar[str] = "openai"
    free_on_resume: ClassVar[frozenset[str]] = frozenset(
        {"base_url", "api_key_env", "concurrency", "retries", "backoff", "timeout"}
    )

    model: str = Field(min_length=1, description="the name that the server knows the model by")
    base_url: str = Field(description="such as http://127.0.0.1:8000/v1")
    api_key_env: str = Field(default="OPENAI_API_KEY", description="the variable with the key")
    concurrency: int = Field(default=16, ge=1, le=1024, description="requests in flight")
    retries: int = Field(default=5, ge=0, le=100, description="further tries for each request")
    backoff: float = Field(default=1.0, ge=0, description="seconds before the first retry; doubles")
    timeout: float = Field(default=600.0, gt=0, description="seconds to wait for each reply")
    extra_body: dict[str, Any] = Field(
        default_factory=dict, description="fields to add to each request; null removes one"
    )

    _refusals: Refusals = PrivateAttr(default_factory=Refusals)

    def generate(
        self,
        targets: Sequence[str],
        prompt: Prompt,
        sampling: Sampling,
        seeds: Sequence[int] | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        bodies = [self.request_body(each, prompt, sampling) for each in targets]
        for body, seed in zip(bodies, seeds or (), strict=False):
            if "seed" in body and seed != sampling.seed:
                body["seed"] = seed
        unasked = {"temperature", "seed"} - sampling.model_fields_set
        unasked |= {"chat_template_kwargs"} if prompt.thinking else set()
        self._refusals = Refusals(unasked - self.extra_body.keys())
        return _Session(self, _endpoint(self.base_url), self._key(), self._refusals).ask_all(bodies)

    def departures(self) -> list[str]:
        return self._refusals.departures()

    def identity(self) -> dict[str, Any]:
        _endpoint(self.base_url)  # A key in the address must not get as far as the run's record.
        self._key()
        return {}

    def peak_memory_bytes(self) -> None:
        """The server's memory can't be seen from here."""

    def request_body(self, target: str, prompt: Prompt, sampling: Sampling) -> dict[str, Any]:
        body = {
            "model": self.model,
            "messages": prompt.messages(target),
            **sampling.model_dump(),
            "chat_template_kwargs": {"enable_thinking": prompt.thinking},
            **self.extra_body,
            "n": None,  # The run makes that many requests instead, so that each can be resumed.
        }
        return {field: value for field, value in body.items() if value is not None}

    def _key(self) -> str:
        if "api_key_env" in self.model_fields_set and self.api_key_env not in os.environ:
            raise ConfigError("api_key_env must be the name of an environment variable that is set")
        key = os.environ.get(self.api_key_env, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ConfigError(f"{self.api_key_env} holds a character that no key can have")
        return key


def _endpoint(base_url: str) -> str:
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ConfigError("base_url should look like http://127.0.0.1:8000/v1")
    if url.userinfo or url.query:
        raise ConfigError(
            "base_url is recorded with the run, so it may hold no password or query; "
            "put the key in OPENAI_API_KEY"
        )
    return base_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"


class _Session:
    """One run's requests. Its threads are daemons, so that Ctrl-C waits for no server.

    Not the openai client's retries: their pauses are constants, which `backoff` could not set, and
    they pass a proxy's page or an aborted reply with status 200 as a success.
    """

    def __init__(self, options: OpenAIBackend, url: str, key: str, refusals: Refusals) -> None:
        self._options = options
        self._refusals = refusals
        self._url = url
        self._key = key
        self._stopped = threading.Event()
        self._waiting: queue.SimpleQueue[tuple[int, dict[str, Any]]] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[tuple[int, Reply] | Exception | None] = queue.SimpleQueue()

    def ask_all(self, bodies: Sequence[dict[str, Any]]) -> Iterator[tuple[int, Reply]]:
        """After a failure nothing new is sent, but replies already on their way are kept."""
        for numbered in enumerate(bodies):
            self._waiting.put(numbered)
        working = min(self._options.concurrency, len(bodies))
        failure = None
        with httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=self._options.timeout,
            limits=httpx.Limits(max_connections=None),
        ) as client:
            try:
                for _ in range(working):
                    threading.Thread(target=self._work, args=(client,), daemon=True).start()
                while working:
                    outcome = self._done.get()
                    if outcome is None:
                        working -= 1
                    elif isinstance(outcome, Exception):
                        failure = failure or outcome
                    else:
                        yield outcome
            finally:
                self._stopped.set()
        if failure:
            raise failure

    def _work(self, client: httpx.Client) -> None:
        try:
            while not self._stopped.is_set():
                index, body = self._waiting.get_nowait()
                self._done.put((index, self._ask_with_retries(client, body)))
        except queue.Empty:
            pass
        except Exception as error:  # Raised again by ask_all, in the caller's thread.
            self._done.put(error)
            self._stopped.set()
        finally:
            self._done.put(None)

    def _ask_with_retries(self, client: httpx.Client, body: dict[str, Any]) -> Reply:
        tries = 0
        while True:
            try:
                return self._ask(client, body)
            except _PassingError as error:
                pause = self._options.backoff * 2**tries * random.uniform(1, 1.5)
                pause = min(max(pause, error.retry_after), _LONGEST_PAUSE)
                tries += 1
                if tries > self._options.retries or self._stopped.wait(pause):
                    raise ServerError(f"{self._url} failed on try {tries}: {error}") from None

    def _ask(self, client: httpx.Client, body: dict[str, Any]) -> Reply:
        sent = self._refusals.adapted(body)
        try:
            response = client.post(self._url, json=sent)
        except httpx.HTTPError as error:
            raise _PassingError(self._quote(f"{type(error).__name__}: {error}")) from None
        if response.is_success:
            try:
                return read_response(response.json())
            except (ValueError, LookupError, TypeError, AttributeError, InputError):
                raise _PassingError(
                    f"not a chat completion: {self._quote(response.text)}"
                ) from None
        cause = f"HTTP {response.status_code}: {self._quote(response.text)}"
        if response.is_server_error or response.status_code in _PASSING_STATUSES:
            retry_after = response.headers.get("Retry-After", "")
            raise _PassingError(cause, float(retry_after) if retry_after.isdecimal() else 0.0)
        if response.status_code in (401, 403):
            cause += f" (the key is read from {self._options.api_key_env})"
        elif field := refused_field(response.text, sent):
            if self._refusals.give_way(field):
                return self._ask(client, body)
            cause += f""" (to go on without it, add -o 'extra_body={{"{field}": null}}')"""
        raise ServerError(f"{self._url} answered {cause}")

    def _quote(self, text: str) -> str:
        """Servers echo keys in their errors, and their text must not steer the terminal."""
        text = text.replace(self._key, "[key]") if self._key else text
        return "".join(c if c.isprintable() else " " for c in text[:_QUOTED_CHARACTERS]).strip()


def read_response(response: Any) -> Reply:
    choice = response["choices"][0]
    finish_reason = str(choice.get("finish_reason") or "stop")
    if finish_reason in ("error", "abort"):
        raise ValueError("the server gave up on this request")
    usage = response.get("usage") or {}
    counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
    return Reply(
        read_reply(dict(choice["message"])).text,
        finish_reason,
        *(count if isinstance(count, int) else None for count in counts),
    )
