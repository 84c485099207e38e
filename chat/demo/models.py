from django.db import models
from django.utils import timezone

from chat.models import Conversation


class Playback(models.Model):
    """How far a demo conversation has come through the script."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="playback"
    )
    played = models.PositiveIntegerField(default=0)
    #: A `chat.demo.player.Point` for each scripted turn so far. It holds no text.
    points = models.JSONField(default=list)
    played_at = models.DateTimeField(default=timezone.now)
    #: The last turn has been played, and measured after its summary.
    finished = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Playback of {self.pk}"
