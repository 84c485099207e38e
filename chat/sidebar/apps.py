from django.apps import AppConfig
from django.db.models.signals import post_save


class SidebarConfig(AppConfig):
    name = "chat.sidebar"

    def ready(self) -> None:
        from chat.sidebar.actions import restore_when_written_in

        post_save.connect(restore_when_written_in, sender="chat.Exchange")
