from django.db import models


class SetupLink(models.Model):
    """The unused link that creates the first administrator. There is at most one row."""

    token = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "Setup link"
