from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "chat"

    def ready(self) -> None:
        from chat.replies import precedence, titles  # noqa: F401
        from chat.sockets import signals  # noqa: F401
