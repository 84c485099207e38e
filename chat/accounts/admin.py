from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db.models import Count, Sum
from django.http import HttpRequest

from chat.accounts.forms import SignInForm
from memory.models import History


class _AdminSignInForm(AdminAuthenticationForm, SignInForm):
    """Shares the site's count of guesses, so that the admin is no way round it."""


admin.site.login_form = _AdminSignInForm
admin.site.unregister(User)


@admin.register(User)
class _UserAdmin(UserAdmin[User]):
    def get_deleted_objects(
        self, objs: Iterable[User], request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """Count the memory that goes too. Django would list every turn, and then forbid it."""
        users = list(objs)
        counts = History.objects.filter(scope__user__in=users).aggregate(
            histories=Count("pk"), turns=Sum("turn_count", default=0)
        )
        names = [f"{user}, with all of their chats and memory" for user in users]
        return names, {"users": len(users), **counts}, set(), []
