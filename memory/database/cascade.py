"""Deleting rows with all that hangs from them, in a few statements a table.

Django's own delete loads each row that has dependents and works through them a hundred at a
time. For a long history that holds SQLite's one write lock for longer than others will wait.
"""

from collections import Counter
from typing import Any

from django.db import connection
from django.db.models import CASCADE, SET_NULL, ManyToOneRel, QuerySet

#: Keeps a statement under the databases' limits on parameters.
_BATCH_ROWS = 900


def delete_in_bulk(rows: QuerySet[Any]) -> Counter[str]:
    """Follow CASCADE and SET_NULL, and count by model, as `rows.delete()` would.

    Call it in a transaction. Rows that can have dependents send no signals. It leaves keys of any
    other kind to the database's constraints.
    """
    options = rows.model._meta
    relations = [
        one for one in options.get_fields(include_hidden=True) if isinstance(one, ManyToOneRel)
    ]
    if not relations:
        return Counter(rows.delete()[1])
    deleted: Counter[str] = Counter()
    for relation in relations:
        key = relation.field.name
        dependents = relation.field.model._base_manager.filter(**{f"{key}__in": rows})
        if relation.on_delete is CASCADE:
            deleted += delete_in_bulk(dependents)
        elif relation.on_delete is SET_NULL:
            dependents.update(**{key: None})

    keys = [
        options.pk.get_db_prep_value(pk, connection) for pk in rows.values_list("pk", flat=True)
    ]
    table, column = map(connection.ops.quote_name, (options.db_table, options.pk.column))
    with connection.cursor() as cursor:
        for start in range(0, len(keys), _BATCH_ROWS):
            batch = keys[start : start + _BATCH_ROWS]
            places = ", ".join(["%s"] * len(batch))
            cursor.execute(f"DELETE FROM {table} WHERE {column} IN ({places})", batch)
    return deleted + Counter({options.label: len(keys)})
