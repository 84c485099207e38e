"""A provider as a value: where it is, which model to ask, and within what limits."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory.provider.endpoint import Endpoint, embedded_endpoint, remote_endpoint


@dataclass(frozen=True)
class Provider:
    #: May hold a user name and password. Empty means OpenAI's.
    base_url: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    #: Empty means the server's only model.
    model: str = ""
    #: The most that a prompt may take, whatever the model's window.
    context_tokens: int = 16_000
    #: The most that a reply may take, or None to leave it to the server.
    reply_tokens: int | None = None
    temperature: float | None = None
    reply_seconds: float = 600
    summary_seconds: float = 180
    extra_body: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: For the built-in model: the file in which its server says where it listens.
    address_file: Path | None = None

    def endpoint(self) -> Endpoint:
        """Return where requests go just now, or raise a ProviderError that says why nowhere."""
        if self.address_file:
            return embedded_endpoint(self.address_file)
        return remote_endpoint(self.base_url, self.api_key)

    def cache_key(self, *names: str) -> str:
        """Return a key under which to keep what was learned of this server."""
        identity = repr((self.model if self.address_file else self.base_url, names))
        return f"provider:{hashlib.sha256(identity.encode()).hexdigest()}"
