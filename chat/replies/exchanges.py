"""What a person does to an exchange: send, stop and retry."""

from django.utils import timezone

from chat.models import Conversation, Exchange, Reply
from chat.sockets import news
from memory.locking import changing

State = Exchange.State

MOST_WAITING = 100


class TooManyWaiting(Exception):
    pass


def send(conversation: Conversation, key: str, message: str) -> None:
    """Store `message` to be answered in its turn. A `key` seen before changes nothing."""
    with changing(conversation.history):
        if conversation.exchanges.filter(key=key).exists() or _is_logged(conversation, key):
            return
        if conversation.exchanges.filter(state=State.WAITING).count() >= MOST_WAITING:
            raise TooManyWaiting(
                f"{MOST_WAITING} messages are already waiting in this chat, which is the limit. "
                "Send this one when some have been answered."
            )
        conversation.exchanges.create(key=key, message=message)
        Conversation.objects.filter(id=conversation.id).update(active_at=timezone.now())
        news.tell_tabs_on_commit(conversation.id, "changed")


def _is_logged(conversation: Conversation, key: str) -> bool:
    # Filtered here, so that no query planner can choose to walk the history instead of the key.
    histories = Reply.objects.filter(key=key).values_list("turn__history_id", flat=True)
    return conversation.history_id in histories


def stop(conversation: Conversation, key: str) -> None:
    """Stop the exchange's reply, in whichever process it runs, or keep it from starting."""
    with changing(conversation.history):
        exchange = conversation.exchanges.filter(key=key)
        exchange.filter(state=State.WAITING).update(state=State.STOPPED, text="", reasoning="")
        if exchange.filter(state=State.RUNNING).update(stop_requested=True):
            event = {"type": "stop", "conversation": str(conversation.id), "key": key}
            news.publish_on_commit(news.RUNNERS_GROUP, event)
        news.tell_tabs_on_commit(conversation.id, "changed")


def retry(conversation: Conversation, key: str) -> None:
    """Put a failed or stopped exchange back in line."""
    with changing(conversation.history):
        conversation.exchanges.filter(key=key, state__in=[State.FAILED, State.STOPPED]).update(
            state=State.WAITING, text="", reasoning="", error="", crashes=0, stop_requested=False
        )
        news.tell_tabs_on_commit(conversation.id, "changed")
