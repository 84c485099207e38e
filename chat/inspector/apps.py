from django.apps import AppConfig


class InspectorConfig(AppConfig):
    name = "chat.inspector"

    def ready(self) -> None:
        from chat.inspector import erasure  # noqa: F401
