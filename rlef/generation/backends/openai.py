"""Chat completions from any server that speaks OpenAI's protocol."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, PrivateAttr

from ....errors import ConfigError, InputError, SynreasonError
from ....parsers.replies import read_reply
from ...prompts.prompt import Prompt
from ..backend import Backend, Reply, Sampling

if TYPE_CHECKING:
    from .openai_client import ChatClient

_QUOTED_CHARACTERS = 300
_PASSWORD = re.compile(r"//[^/@]*@")
# How a server refuses a field of the request, as OpenAI's own does several of ours.
_REFUSAL = re.compile(r"unsupported|unrecogni[sz]ed|unknown|not (?:supported|permitted)", re.I)
_FIELD = re.compile(r"\b(?:chat_template_kwargs|max_tokens|temperature|top_p|seed)\b")
_CONSEQUENCES = {
    "chat_template_kwargs": "the model thinks, or doesn't, as it does by default",
    "temperature": "replies are drawn at the server's own temperature",
    "seed": "the same request may get another reply",
}


class ServerError(SynreasonError):
    """A request failed for good."""


class _Refusals:
    """What one server has refused so far. Only `unasked` fields, our defaults, are given up."""

    def __init__(self, unasked: Collection[str] = ()) -> None:
        self._unasked = unasked
        self._fields: set[str] = set()

    def give_way(self, field: str) -> bool:
        """Stop sending the field, unless that would lose what the user asked for."""
        if field == "max_tokens" or field in self._unasked:
            self._fields.add(field)
        return field in self._fields

    def adapted(self, body: Mapping[str, Any]) -> dict[str, Any]:
        kept = {field: value for field, value in body.items() if field not in self._fields}
        if "max_tokens" in body and "max_tokens" not in kept:
            kept.setdefault("max_completion_tokens", body["max_tokens"])
        return kept

    def departures(self) -> list[str]:
        return [
            f"The server refuses `{field}`, so it is left out: {consequence}."
            for field, consequence in _CONSEQUENCES.items()
            if field in self._fields
        ]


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

    _refusals: _Refusals = PrivateAttr(default_factory=_Refusals)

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
        self._refusals = _Refusals(unasked - self.extra_body.keys())
        return self._ask_all(self._client(), bodies)

    def samples_asked(self) -> object:
        return self.extra_body.get("n")

    def departures(self) -> list[str]:
        return self._refusals.departures()

    def identity(self) -> dict[str, Any]:
        self._address()  # A key in the address must not get as far as the run's record.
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

    def _address(self) -> str:
        try:
            url = urlsplit(self.base_url)
            is_address = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_address = False
        if not (is_address and self.base_url.isprintable()):
            raise ConfigError("base_url should look like http://127.0.0.1:8000/v1")
        if "@" in url.netloc or url.query:
            raise ConfigError(
                "base_url is recorded with the run, so it may hold no password or query; "
                "put the key in OPENAI_API_KEY"
            )
        return self.base_url.rstrip("/").removesuffix("/chat/completions")

    def _client(self) -> "ChatClient":
        from .openai_client import ChatClient

        address, key = self._address(), self._key()
        patience = self.model_dump(include={"retries", "backoff", "timeout"})
        try:
            return ChatClient(address, key, _is_completion, **patience)
        except Exception as error:  # A SOCKS proxy gives an ImportError, and others their own.
            proxies = [name for name in sorted(os.environ) if name.lower().endswith("_proxy")]
            advice = f" Correct or unset the proxy in {', '.join(proxies)}." if proxies else ""
            cause = _PASSWORD.sub("//", self._quote(str(error))).rstrip(".")
            raise ConfigError(f"no HTTP client can be set up: {cause}.{advice}") from None

    def _ask_all(
        self, client: "ChatClient", bodies: Sequence[dict[str, Any]]
    ) -> Iterator[tuple[int, Reply]]:
        """After a failure nothing new is sent, but replies already on their way are kept."""
        failures: list[Exception] = []

        def ask(index: int) -> tuple[int, Reply] | None:
            try:
                return (
                    None if client.stopped.is_set() else (index, self._ask(client, bodies[index]))
                )
            except Exception as error:
                failures.append(error)
                client.stopped.set()
                return None

        # Unlike an executor's, this pool's threads are daemons, so Ctrl-C waits for no server.
        with client, ThreadPool(min(self.concurrency, len(bodies) or 1)) as pool:
            try:
                yield from filter(None, pool.imap_unordered(ask, range(len(bodies))))
            finally:
                client.stopped.set()
        if failures:
            raise failures[0]

    def _ask(self, client: "ChatClient", body: dict[str, Any]) -> Reply:
        from openai import APIConnectionError, APIStatusError

        from .openai_client import NO_COMPLETION

        sent, url = self._refusals.adapted(body), f"{self._address()}/chat/completions"
        gave_up = f"{url} failed on try {self.retries + 1}"
        try:
            return read_response(json.loads(client.complete(sent)))
        except APIConnectionError as error:
            cause = self._quote(f"{type(error.__cause__).__name__}: {error.__cause__}")
            raise ServerError(f"{gave_up}: {cause}") from None
        except APIStatusError as error:
            status, text = error.status_code, error.response.text
        kind = "not a chat completion" if status == NO_COMPLETION else f"HTTP {status}"
        cause = f"{kind}: {self._quote(text)}"
        if client.is_retried(status):
            raise ServerError(f"{gave_up}: {cause}")
        if status in (401, 403):
            cause += f" (the key is read from {self.api_key_env})"
        elif field := _refused_field(text, sent):
            if self._refusals.give_way(field):
                return self._ask(client, body)
            cause += f""" (to go on without it, add -o 'extra_body={{"{field}": null}}')"""
        raise ServerError(f"{url} answered {cause}")

    def _quote(self, text: str) -> str:
        """Servers echo keys in their errors, and their text must not steer the terminal."""
        text = text.replace(key, "[key]") if (key := self._key()) else text
        return "".join(c if c.isprintable() else " " for c in text[:_QUOTED_CHARACTERS]).strip()


def read_response(response: Any) -> Reply:
    """Reasoning and tool calls are kept in the text, between tags. Null content is empty."""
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


def _is_completion(text: str) -> bool:
    try:
        read_response(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, InputError):
        return False
    return True


def _refused_field(error: str, sent: Mapping[str, Any]) -> str | None:
    """The field of ours that the text of an error calls unsupported."""
    named = _FIELD.findall(error) if _REFUSAL.search(error) else ()
    return next((field for field in named if field in sent), None)
