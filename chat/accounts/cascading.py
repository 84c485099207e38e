"""Deleting rows with all that hangs from them, in one statement a table.

Django's own delete loads each row that has dependents and works through them a hundred at a
time. For a large account that holds SQLite's one write lock for longer than others will wait.
"""

from django.db.models import CASCADE, SET_NULL, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.fields.reverse_related import ForeignObjectRel


def delete_in_bulk(rows: QuerySet[Model]) -> None:
    """Follow CASCADE and SET_NULL as `rows.delete()` would, but send no signals.

    Call it in a transaction. It leaves keys of any other kind to the database's constraints.
    """
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        assert isinstance(relation, ForeignObjectRel)
        key = relation.field.name
        dependents = relation.field.model._base_manager.filter(**{f"{key}__in": rows})
        if relation.on_delete is CASCADE:
            delete_in_bulk(dependents)
        elif relation.on_delete is SET_NULL:
            dependents.update(**{key: None})
    rows._raw_delete(rows.db)
