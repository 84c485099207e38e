"""Copying rows inside the database, which is many times faster than through Python."""

from typing import Any

from django.db import connection
from django.db.models import F, Func, QuerySet, UUIDField, Value


class NewUUID(Func):
    template = "gen_random_uuid()"
    output_field = UUIDField()

    def as_sqlite(self, compiler: Any, connection: Any, **options: Any) -> Any:
        return self.as_sql(compiler, connection, template="lower(hex(randomblob(16)))", **options)


def copy_rows(rows: QuerySet[Any], **changes: Any) -> None:
    """Insert a copy of each row. `changes` gives a value or an expression for some fields."""
    options, quote = rows.model._meta, connection.ops.quote_name
    fields = [field for field in options.concrete_fields if not field.auto_created]
    values = [changes.get(field.name, F(field.attname)) for field in fields]
    selected = {
        f"copy_{at}": value if hasattr(value, "resolve_expression") else Value(value, field)
        for at, (field, value) in enumerate(zip(fields, values, strict=True))
    }
    select, parameters = rows.order_by("pk").values(**selected).query.sql_with_params()
    columns = ", ".join(quote(field.column) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {quote(options.db_table)} ({columns}) {select}", parameters)
