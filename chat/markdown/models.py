from django.db import models


class RenderedTurn(models.Model):
    """The HTML of a turn's messages. A turn's text never changes, and this goes with its row."""

    turn = models.OneToOneField(
        "memory.Turn", models.CASCADE, primary_key=True, related_name="rendered"
    )
    #: Which renderer made it. See chat.markdown.kept.
    version = models.CharField(max_length=16)
    #: One string a message.
    html = models.JSONField()

    def __str__(self) -> str:
        return f"Rendered turn {self.pk}"
