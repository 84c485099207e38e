"""How the embedded model is doing, kept in a file so that any process can tell."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from django.conf import settings

from chat.data_folder import write_private

State = Literal["downloading", "preparing", "ready", "failed", "stopped"]

PROVIDER_ADVICE = (
    "To use a provider instead, set OPENAI_BASE_URL, OPENAI_API_KEY and LONGTHREAD_MODEL "
    "in a .env file and start again."
)


@dataclass(frozen=True)
class Status:
    state: State
    model: str
    done_bytes: int = 0
    total_bytes: int = 0
    error: str = ""


def model_name() -> str:
    """Return the embedded model's name as people see it, such as `SmolLM2-360M-Instruct`."""
    return Path(settings.LONGTHREAD_EMBEDDED_MODEL).name.removesuffix(".gguf")


def read_status() -> Status | None:
    """Return the embedded model's status, or None with an outside provider."""
    if not settings.LONGTHREAD_EMBEDDED:
        return None
    try:
        return Status(**json.loads(_path().read_bytes()))
    except (FileNotFoundError, ValueError):
        return Status("stopped", model_name())


def write_status(
    state: State, *, done_bytes: int = 0, total_bytes: int = 0, error: str = ""
) -> None:
    status = Status(state, model_name(), done_bytes, total_bytes, error)
    write_private(_path(), json.dumps(asdict(status)))


def _path() -> Path:
    return settings.LONGTHREAD_DATA_DIR / "embedded-status.json"
