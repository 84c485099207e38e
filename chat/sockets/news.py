"""The stable path of a function that lives in `chat.events`."""

from chat.events import tell_tabs_on_commit

__all__ = ["tell_tabs_on_commit"]
