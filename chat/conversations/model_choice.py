"""What a chat's page says of its model."""

from typing import Any

from django.conf import settings

from chat.embedded.status import Status
from memory.models import Connection
from memory.provider.choices import configured_provider, find_provider, model_name


def describe_choice(reference: str, built_in: Status | None) -> dict[str, Any]:
    is_gone = bool(reference) and find_provider(reference) is None
    return {
        "model": "" if is_gone else reference,
        "model_name": "" if is_gone else model_name(reference),
        "gone_model": model_name(reference) if is_gone else "",
        "default_model": built_in.answering if built_in else configured_provider().model,
        "can_pick_model": not settings.LONGTHREAD_EMBEDDED or Connection.objects.exists(),
    }
