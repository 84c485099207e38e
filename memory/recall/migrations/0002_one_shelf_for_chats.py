from django.db import migrations


def file_with_the_other_chats(apps, schema_editor):
    isolated = apps.get_model("memory", "History").objects.filter(kind="chat", isolated=True)
    apps.get_model("recall", "Passage").objects.filter(turn__history__in=isolated).update(shelf=0)


class Migration(migrations.Migration):
    dependencies = [("recall", "0001_initial")]

    operations = [migrations.RunPython(file_with_the_other_chats)]
