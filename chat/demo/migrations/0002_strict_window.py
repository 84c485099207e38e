"""A demo goes on showing compaction, now that other short chats are sent whole."""

from django.db import migrations


def keep_strict(apps, schema_editor):
    alias = schema_editor.connection.alias
    demos = apps.get_model("demo", "Playback").objects.using(alias).values("conversation__history")
    histories = apps.get_model("memory", "History").objects.using(alias)
    histories.filter(pk__in=demos).update(strict_window=True)


class Migration(migrations.Migration):
    dependencies = [
        ("demo", "0001_initial"),
        ("memory", "0003_time_zone_strict_window_and_lost_notes"),
    ]

    operations = [migrations.RunPython(keep_strict, migrations.RunPython.noop)]
