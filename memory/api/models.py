"""Who may use the API, and which idempotency keys they have used."""

import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from memory.models import Scope, Turn

_HINT_CHARACTERS = 4


def _digest(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing but time to each request.
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenManager(models.Manager["Token"]):
    def issue(self, user: User, name: str) -> str:
        """Make a token and return its secret, which can't be had again."""
        secret = f"lt_{secrets.token_hex(32)}"
        self.create(user=user, name=name, digest=_digest(secret), hint=secret[-_HINT_CHARACTERS:])
        return secret

    def owner_of(self, secret: str) -> User | None:
        """Return the active user whose token this is, if there is one."""
        return User.objects.filter(is_active=True, api_tokens__digest=_digest(secret)).first()


class Token(models.Model):
    """Opens its owner's scope. Deleting the row revokes it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField("ends in", max_length=_HINT_CHARACTERS, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now)

    objects = TokenManager()

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name


class Receipt(models.Model):
    """An idempotency key and the turn that it stored.

    A repeat is compared with the turn itself, so no text, subject or digest is kept here. The row
    outlives an erasure, so that a late retry can't bring the turn back.
    """

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="receipts", db_index=False)
    key = models.UUIDField()
    turn = models.OneToOneField(Turn, models.SET_NULL, null=True, related_name="receipt")
    #: The messages' `group_ordinal`s. Empty when each is a group of its own.
    groups = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "key"], name="receipt_key_once")]

    def __str__(self) -> str:
        return f"Receipt {self.pk}"
