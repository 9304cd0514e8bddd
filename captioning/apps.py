from importlib import import_module

from django.apps import AppConfig


class CaptioningConfig(AppConfig):
    name = "captioning"

    def ready(self) -> None:
        import_module("captioning.kinds")
