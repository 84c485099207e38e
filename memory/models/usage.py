"""What compaction saves and what it costs, for the admin's overview."""

from django.db import models
from django.db.models import F
from django.utils import timezone


class DailyUsage(models.Model):
    day = models.DateField(primary_key=True)
    #: How much larger the day's reply prompts would have been with their full histories.
    saved_tokens = models.PositiveBigIntegerField(default=0)
    #: Prompts and answers of the calls that gave usable summaries.
    spent_tokens = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.day.isoformat()

    @classmethod
    def add(cls, *, saved_tokens: int = 0, spent_tokens: int = 0) -> None:
        """Count towards today. Everyone shares the row, so call this outside any transaction."""
        if saved_tokens or spent_tokens:
            today, _ = cls.objects.get_or_create(day=timezone.localdate())
            cls.objects.filter(pk=today.pk).update(
                saved_tokens=F("saved_tokens") + saved_tokens,
                spent_tokens=F("spent_tokens") + spent_tokens,
            )
