from django.apps import AppConfig
from django.core.signals import request_started
from django.db.models.signals import post_delete

from memory.signals import retracting


class TransferConfig(AppConfig):
    name = "chat.transfer"

    def ready(self) -> None:
        from chat.transfer import retractions, uploads

        # An account can be deleted from anywhere, and takes its import with it by cascade.
        post_delete.connect(uploads.remove_with_import, sender=self.get_model("Import"))
        request_started.connect(uploads.sweep_now_and_then)
        retracting.connect(retractions.remember)
