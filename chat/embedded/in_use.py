"""The status of the embedded model that the administrator has chosen."""

from chat.embedded.status import Status, stored_status
from memory.provider.choices import built_in_model


def read_status() -> Status | None:
    """Return it, or None if the default model is a provider's."""
    model = built_in_model()
    if model is None:
        return None
    status = stored_status() or Status("stopped", model.name)
    if status.state == "ready" and status.model != model.name:
        # `serve` has yet to notice the choice.
        return Status("preparing", model.name, stand_in=status.model)
    return status
