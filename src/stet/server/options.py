"""Declares the table `[server]` of `config.toml`."""

from dataclasses import dataclass

from stet.model import checks


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """Where the server listens, and its limits on requests."""

    host: str = "127.0.0.1"
    port: int = 7838
    """0 takes any that is free."""
    allowed_hosts: tuple[str, ...] = ()
    """The names by which clients reach it, beside loopback's and `host`."""
    max_body: int = 10_000_000
    """Bytes."""
    rate: int = 200
    """Requests a second for each token, or 0 for no limit. Ten seconds' worth may come at once."""
    log_requests: bool = False

    def __post_init__(self) -> None:
        checks.label(self.host, "host")
        checks.labels(self.allowed_hosts, "allowed host")
        checks.whole(self.port, "port", 0, 65_535)
        checks.whole(self.max_body, "max_body", 1_000, 2**31 - 1)
        checks.whole(self.rate, "rate", 0, 1_000_000)
