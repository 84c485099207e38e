from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest

from chat.accounts.deletion import delete_account, is_last_administrator, is_needed
from chat.accounts.forms import SignInForm
from memory.admin.base import list_link
from memory.models import History


class _AdminSignInForm(AdminAuthenticationForm, SignInForm):
    """Shares the site's count of guesses, so that the admin is no way round it."""


class _UserForm(UserChangeForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        super().clean()
        keeps_rights = all(map(self.cleaned_data.get, ["is_active", "is_staff", "is_superuser"]))
        if self.instance.is_active and is_last_administrator(self.instance) and not keeps_rights:
            raise ValidationError(
                "This is the only administrator. Make someone else a superuser first."
            )


admin.site.login_form = _AdminSignInForm
admin.site.unregister(User)


@admin.register(User)
class _UserAdmin(UserAdmin[User]):
    form = _UserForm
    list_display = ["username", "email", "is_active", "is_staff", "memory"]
    list_select_related = ["scope"]

    def memory(self, user: User) -> str | None:
        scope = getattr(user, "scope", None)
        return list_link("history", "Histories", scope=scope.pk) if scope else None

    def get_deleted_objects(
        self, objs: Iterable[User], request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """Count the memory that goes too. Django would list every turn, and then forbid it."""
        users = list(objs)
        counts = History.objects.filter(scope__user__in=users).aggregate(
            histories=Count("pk"), turns=Sum("turn_count", default=0)
        )
        names = [f"{user}, with all of their chats and memory" for user in users]
        needed = [f"{user}, the only administrator" for user in users if is_needed(user)]
        return names, {"users": len(users), **counts}, set(), needed

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        # The view's own transaction would hold the write lock throughout.
        delete_account(obj, after_commit=True)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        for user in queryset:
            if not delete_account(user):
                self.message_user(request, f"{user} stays, as the last administrator.", "warning")
