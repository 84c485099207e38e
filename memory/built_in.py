"""The two models that Longthread can run by itself."""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

#: The larger one's weights as published, and once converted.
LARGER_DOWNLOAD_GB, LARGER_KEPT_GB = 5.1, 2.7


@dataclass(frozen=True)
class BuiltIn:
    #: A repository on the Hugging Face Hub, or the path of a GGUF file.
    source: str
    budget_tokens: int

    @property
    def name(self) -> str:
        """Its name as people see it, such as `SmolLM2-360M-Instruct`."""
        return Path(self.source).name.removesuffix(".gguf")


def first_built_in() -> BuiltIn:
    return BuiltIn(settings.LONGTHREAD_EMBEDDED_MODEL, settings.LONGTHREAD_CONTEXT_TOKENS)


def larger_built_in() -> BuiltIn:
    return BuiltIn("ibm-granite/granite-3.3-2b-instruct", settings.GIVEN_CONTEXT_TOKENS or 4_000)
