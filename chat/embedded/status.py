"""How the embedded model is doing, kept in a file so that any process can tell."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from django.conf import settings

from chat.data_folder import write_private

State = Literal["downloading", "preparing", "ready", "failed", "stopped"]

PROVIDER_ADVICE = (
    "To use a provider instead, connect one in Settings, or set OPENAI_BASE_URL, OPENAI_API_KEY "
    "and LONGTHREAD_MODEL in a .env file and start again."
)


@dataclass(frozen=True)
class Status:
    state: State
    model: str
    done_bytes: int = 0
    total_bytes: int = 0
    error: str = ""
    #: A model that answers until this one is ready.
    stand_in: str = ""

    @property
    def is_loading(self) -> bool:
        """Whether a message should wait."""
        return self.state in ("downloading", "preparing") and not self.stand_in

    @property
    def answering(self) -> str:
        return self.stand_in or self.model

    @property
    def is_toy(self) -> bool:
        return self.answering.startswith("SmolLM2")


def stored_status() -> Status | None:
    try:
        return Status(**json.loads(_path().read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def write_status(status: Status) -> None:
    write_private(_path(), json.dumps(asdict(status)))


def _path() -> Path:
    return settings.LONGTHREAD_DATA_DIR / "embedded-status.json"
