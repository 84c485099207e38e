"""Changing providers. Every process reads them from the database for each call, and so follows."""

from django.db import transaction

from memory.models import Connection, Defaults, Failure, ModelSettings
from memory.provider.choices import connected_provider, environments_provider
from memory.provider.trial import Trial, first_listed
from memory.worker.schedule import retry_now


def adopt_if_first(connection: Connection, trial: Trial) -> bool:
    """Make a new provider that works the default, if that is still the built-in model."""
    defaults = Defaults.read()
    if defaults.reply_model or environments_provider():
        return False
    provider = connected_provider(connection)
    cheaper = first_listed(provider.preset.summary_models, trial.models)
    Defaults.choose(
        reply_model=provider.reference(trial.model),
        summary_model=defaults.summary_model or (cheaper and provider.reference(cheaper)),
    )
    return True


@transaction.atomic
def remove(connection: Connection) -> None:
    prefix = connected_provider(connection).reference("")
    for choice in ("reply_model", "summary_model"):
        Defaults.objects.filter(**{f"{choice}__startswith": prefix}).update(**{choice: ""})
    ModelSettings.objects.filter(model__startswith=prefix).delete()
    connection.delete()


def retry_failed_summaries() -> None:
    """Whatever kept them from being written may just have been mended."""
    retry_now(Failure.objects.all())
