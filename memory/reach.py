"""Which of a person's other chats one chat may draw on."""

from django.db.models import QuerySet

from memory.models import History


def within_reach(history: History) -> QuerySet[History]:
    """Return the other histories whose turns and files may be recalled in this one."""
    if history.kind != History.Kind.CHAT or history.isolated:
        return History.objects.none()
    return History.objects.filter(
        scope=history.scope_id, scope__recall_across_chats=True, kind=history.kind, isolated=False
    ).exclude(pk=history.pk)
