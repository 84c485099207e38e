from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "memory.api"
    verbose_name = "Memory API"
