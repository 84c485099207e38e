"""What an operator can set, in the environment or in a `.env` file."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream
from platformdirs import user_cache_path, user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    HttpUrl,
    RedisDsn,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from memory.addresses import tidy_address

_ENCODING = "utf-8-sig"
_ENGINES = ("django.db.backends.postgresql", "django.db.backends.sqlite3")


def _ungroup_digits(value: object) -> object:
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", value):
        raise ValueError("the point could mark thousands or a fraction, so leave it out")
    if re.fullmatch(r"[1-9]\d{0,2}([,_\s]\d{3})+", value):
        return re.sub(r"\D", "", value)
    return value


_Count = Annotated[int, BeforeValidator(_ungroup_digits)]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_ungroup_digits)]


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_file_encoding=_ENCODING, env_ignore_empty=True, extra="ignore"
    )

    longthread_data_dir: Path = user_data_path("longthread")
    longthread_cache_dir: Path = user_cache_path("longthread")
    longthread_url: str = ""
    longthread_secret_key: str = ""
    database_url: str = ""
    redis_url: str = ""

    openai_base_url: str = ""
    openai_api_key: str = ""
    longthread_model: str = ""
    longthread_embedded_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    longthread_temperature: float | None = Field(None, ge=0, le=2)
    longthread_extra_body: Annotated[dict[str, Any], NoDecode] = {}
    longthread_summary_extra_body: Annotated[dict[str, Any], NoDecode] = {}
    longthread_reply_tokens: _Count | None = Field(None, ge=1)
    longthread_reply_seconds: _Seconds = 600
    longthread_one_at_a_time: bool = False

    longthread_keep_turns: _Count = Field(8, ge=1)
    longthread_keep_tokens: _Count | None = Field(None, ge=0)
    longthread_prompt_shape: Annotated[
        Literal["memory", "messages"], BeforeValidator(str.lower)
    ] = "memory"
    longthread_context_tokens: _Count | None = Field(None, ge=500)
    longthread_summarizer: str = ""
    longthread_summary_model: str = ""
    longthread_summary_seconds: _Seconds = 180
    longthread_summary_calls: _Count = Field(4, ge=1)
    longthread_embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    longthread_idle_seconds: _Seconds = 300

    longthread_metrics_token: str = ""
    longthread_open_signup: bool = False
    longthread_rate_limit: _Count = Field(6000, ge=0)
    longthread_index_cache_mb: _Count = Field(64, ge=0)
    longthread_files_mb: _Count = Field(2048, ge=0)
    longthread_api_max_characters: _Count = Field(64_000, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: v.strip() if isinstance(v, str) else v for name, v in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @field_validator("longthread_data_dir", "longthread_cache_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return _expand_home(folder).absolute()

    @field_validator("longthread_url")
    @classmethod
    def _origin(cls, value: str) -> str:
        if not value:
            return value
        url = _web_address(value)
        if url.path != "/" or url.username:
            raise ValueError("give only the scheme, host and port, as in https://chat.example.com")
        return str(url).rstrip("/")

    @field_validator("openai_base_url")
    @classmethod
    def _base_url(cls, value: str) -> str:
        return value and tidy_address(value)

    @field_validator("openai_api_key", "longthread_metrics_token")
    @classmethod
    def _fits_a_header(cls, key: str) -> str:
        if not (key.isascii() and key.isprintable()):
            raise ValueError("it holds a character that no key has, such as a curly quote")
        return key

    @field_validator("longthread_secret_key", "longthread_metrics_token")
    @classmethod
    def _long_enough(cls, key: str) -> str:
        if 0 < len(key) < 32:
            raise ValueError("use at least 32 random characters")
        return key

    @field_validator("database_url")
    @classmethod
    def _supported_database(cls, url: str) -> str:
        if not url:
            return url
        try:
            database = dj_database_url.parse(url)
        except ValueError:
            database = {}
        if database.get("ENGINE") not in _ENGINES or database.get("NAME") in ("", ":memory:"):
            raise ValueError(
                "write it as postgres://USER:PASSWORD@HOST:5432/NAME, "
                "with any punctuation in the password percent-encoded"
            )
        return url

    @field_validator("redis_url")
    @classmethod
    def _redis_address(cls, url: str) -> str:
        if url and not url.startswith("unix://"):
            try:
                RedisDsn(url)
            except ValidationError:
                raise ValueError("write it as redis://HOST:6379/0") from None
        return url

    @field_validator("longthread_embedded_model")
    @classmethod
    def _repository_or_file(cls, model: str) -> str:
        if model.lower().endswith(".gguf"):
            return str(_expand_home(Path(model)).absolute())
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model, re.ASCII):
            raise ValueError(
                "name a repository, such as HuggingFaceTB/SmolLM2-360M-Instruct, or a .gguf file"
            )
        return model

    @field_validator("longthread_extra_body", "longthread_summary_extra_body", mode="before")
    @classmethod
    def _json_object(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("longthread_summarizer")
    @classmethod
    def _name_in_any_case(cls, name: str) -> str:
        return name if "." in name else name.lower()


def read_environment() -> Environment:
    """Read the settings, or raise ImproperlyConfigured with one line that repeats no value."""
    named = os.environ.get("LONGTHREAD_ENV_FILE")
    path = Path(named or ".env")
    if named and not path.exists():
        raise ImproperlyConfigured(f"LONGTHREAD_ENV_FILE names {path}, which does not exist.")
    if path.is_file():
        _check_syntax(path)
    try:
        return Environment(_env_file=path)
    except ValidationError as error:
        problems = (
            f"{str(problem['loc'][0]).upper()} is not valid: "
            f"{problem['msg'].removeprefix('Value error, ')}."
            for problem in error.errors()
        )
        raise ImproperlyConfigured(" ".join(problems)) from None


def _check_syntax(path: Path) -> None:
    # The loader would skip a line that it can't parse, and start without that setting.
    try:
        with path.open(encoding=_ENCODING) as file:
            broken = [entry.original for entry in parse_stream(file) if entry.error]
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ImproperlyConfigured(f"{path} can't be read: {error.strerror}.") from None
    if broken:
        text, line = broken[0]
        line += text[: -len(text.lstrip())].count("\n")
        name = re.match(r"\s*(?:export\s+)?([A-Z_]+)\s*[=:]", text)
        where = f"{name[1]} on line {line}" if name else f"Line {line}"
        raise ImproperlyConfigured(
            f"{where} of {path} is not valid: write NAME=value, and close any quotes."
        )


def _expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("it starts with a home folder that does not exist") from None


def _web_address(value: str) -> HttpUrl:
    try:
        url = HttpUrl(value)
    except ValidationError:
        url = None
    if url is None or url.query or url.fragment:
        raise ValueError("write it as an http or https address, such as https://chat.example.com")
    return url
