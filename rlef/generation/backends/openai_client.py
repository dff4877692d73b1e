"""The `openai` client, set up for any server. It is slow to import, so this loads on first use."""

import random
import threading
from collections.abc import Callable
from typing import Any

import openai

# What we make of a status 200 that holds a proxy's page or an aborted reply, so that it is retried.
NO_COMPLETION = 599

_RETRIED_BELOW_500 = (408, 409, 425, 429)
_LONGEST_PAUSE = 60.0


class ChatClient(openai.OpenAI):
    """Sends `key` to `base_url` alone, and nothing from the environment's OPENAI_* variables.

    The library's pauses are constants, so two of its private methods are overridden for `backoff`.
    """

    def __init__(
        self,
        base_url: str,
        key: str,
        is_completion: Callable[[str], bool],
        *,
        retries: int,
        backoff: float,
        timeout: float,
    ) -> None:
        # Once it is set, no request is sent or tried again.
        self.stopped = threading.Event()
        self._authorization = f"Bearer {key}" if key else openai.Omit()
        self._is_completion, self._backoff = is_completion, backoff
        http_client = openai.DefaultHttpxClient(
            follow_redirects=False,
            event_hooks={"request": [self._unless_stopped], "response": [self._check]},
        )
        # Without a key of its own, the library would take the environment's.
        super().__init__(
            api_key=key or "unused",
            base_url=base_url,
            max_retries=retries,
            timeout=timeout,
            http_client=http_client,
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The library's hold OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS."""
        return {"Accept": "application/json", "Content-Type": "application/json"}

    def complete(self, body: dict[str, Any]) -> str:
        """The response's text. The library's own types would not keep every server's fields."""
        headers = {"Authorization": self._authorization}
        return self.post("/chat/completions", cast_to=str, body=body, options={"headers": headers})

    def is_retried(self, status: int) -> bool:
        return status >= 500 or status in _RETRIED_BELOW_500

    def _should_retry(self, response: Any) -> bool:
        return self.is_retried(response.status_code)

    def _calculate_retry_timeout(
        self, remaining_retries: int, options: Any, response_headers: Any = None
    ) -> float:
        pause = self._backoff * 2.0 ** (self.max_retries - remaining_retries)
        asked = self._parse_retry_after_header(response_headers) or 0.0
        return min(max(pause * random.uniform(1, 1.5), asked), _LONGEST_PAUSE)

    def _unless_stopped(self, request: Any) -> None:
        if self.stopped.is_set():
            raise openai.OpenAIError("the run has stopped")

    def _check(self, response: Any) -> None:
        response.read()
        if response.is_success and not self._is_completion(response.text):
            response.status_code = NO_COMPLETION
