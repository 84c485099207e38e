"""Deleting rows with all that hangs from them, in one statement a table.

Django's own delete loads each row that has dependents and works through them a hundred at a
time. For a long history that holds SQLite's one write lock for longer than others will wait.
"""

from collections import Counter

from django.db.models import CASCADE, SET_NULL, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.fields.reverse_related import ForeignObjectRel


def delete_in_bulk(rows: QuerySet[Model]) -> Counter[str]:
    """Follow CASCADE and SET_NULL, and count by model, as `rows.delete()` would. Sends no signals.

    Call it in a transaction. It leaves keys of any other kind to the database's constraints.
    """
    deleted: Counter[str] = Counter()
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        assert isinstance(relation, ForeignObjectRel)
        key = relation.field.name
        dependents = relation.field.model._base_manager.filter(**{f"{key}__in": rows})
        if relation.on_delete is CASCADE:
            deleted += delete_in_bulk(dependents)
        elif relation.on_delete is SET_NULL:
            dependents.update(**{key: None})
    return deleted + Counter({rows.model._meta.label: rows._raw_delete(rows.db) or 0})
