"""A prompt could shorten only its newest turn, and now it can shorten any turn or summary."""

from django.db import migrations


def as_spans(apps, schema_editor):
    prompts = apps.get_model("inspector", "KeptPrompt").objects.using(schema_editor.connection.alias)
    for pk in list(prompts.values_list("pk", flat=True)):
        contents = prompts.values_list("contents", flat=True).get(pk=pk)
        number = contents.pop("shortened_turn", None)
        contents["shortened_turns"] = [] if number is None else [[number, number + 1]]
        contents["shortened_summaries"] = []
        prompts.filter(pk=pk).update(contents=contents)


class Migration(migrations.Migration):
    dependencies = [("inspector", "0001_initial")]

    operations = [migrations.RunPython(as_spans, migrations.RunPython.noop)]
