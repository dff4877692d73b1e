"""How the service listens and what it admits."""

import ipaddress
from dataclasses import dataclass, field

from ...errors import ConfigError

TOKEN_VARIABLE = "SYNREASON_TOKEN"
MEGABYTE = 2**20


@dataclass(frozen=True)
class ServiceSettings:
    host: str = "127.0.0.1"
    port: int = 8470
    workers: int = 1
    max_body_bytes: int = 32 * MEGABYTE
    max_batch: int = 4096
    token: str | None = field(default=None, repr=False)
    allow_no_token: bool = False

    def __post_init__(self) -> None:
        if self.token is not None and not (self.token and all("!" <= c <= "~" for c in self.token)):
            raise ConfigError(f"{TOKEN_VARIABLE} must be ASCII text, not empty, with no spaces")
        if not (_is_loopback(self.host) or self.token or self.allow_no_token):
            raise ConfigError(
                f"other machines can reach the address {self.host!r}, so it needs a token: set"
                f" {TOKEN_VARIABLE}, or pass --allow-no-token on a network that you trust"
            )


def _is_loopback(host: str) -> bool:
    """Names other than localhost aren't looked up: what they resolve to can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
