"""Calling a language model on any OpenAI-compatible server. See docs/providers.md."""

from memory.provider.catalog import default_model, list_models
from memory.provider.completions import complete
from memory.provider.errors import PromptTooLong, ProviderError, SchemaRefused
from memory.provider.profiles import budget_tokens, summary_budget_tokens
from memory.provider.replies import stream_reply
from memory.provider.values import Completion, Delta, Finished

__all__ = [
    "Completion",
    "Delta",
    "Finished",
    "PromptTooLong",
    "ProviderError",
    "SchemaRefused",
    "budget_tokens",
    "complete",
    "default_model",
    "list_models",
    "stream_reply",
    "summary_budget_tokens",
]
