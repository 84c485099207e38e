"""What an operator can set, in the environment or in a `.env` file."""

from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    longthread_data_dir: Path = user_data_path("longthread")
    longthread_cache_dir: Path = user_cache_path("longthread")
    database_url: str = ""
    redis_url: str = ""

    openai_base_url: str = ""
    openai_api_key: str = ""
    longthread_model: str = ""
    longthread_embedded_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    longthread_temperature: float | None = Field(None, ge=0, le=2)
    longthread_extra_body: dict[str, Any] = {}
    longthread_reply_tokens: PositiveInt | None = None
    longthread_reply_seconds: PositiveFloat = 600

    longthread_keep_turns: PositiveInt = 8
    longthread_context_tokens: int | None = Field(None, ge=500)
    longthread_summarizer: str = ""
    longthread_summary_model: str = ""
    longthread_summary_seconds: PositiveFloat = 180
    longthread_summary_calls: PositiveInt = 4
    longthread_embedding_model: str = "Xenova/all-MiniLM-L6-v2"

    longthread_open_signup: bool = False
    longthread_rate_limit: NonNegativeInt = 6000
    longthread_api_max_characters: PositiveInt = 64_000
