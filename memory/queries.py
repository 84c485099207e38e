"""Queries that are composed once, for the paths that every message takes.

The ORM takes several times longer to turn a query into SQL than the database does to answer it.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet, UUIDField

_P = ParamSpec("_P")
_Row = TypeVar("_Row")

_UUID: "UUIDField[UUID, UUID]" = UUIDField()


class _Slot(Expression):
    """Keeps an argument's place among a statement's parameters."""

    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


@dataclass(frozen=True)
class _Statement:
    queryset: Any
    compiler: Any
    sql: str
    parameters: tuple[object, ...]


class Composed(Generic[_P, _Row]):
    """Decorates a function that returns a queryset. Calling it then returns the rows.

    The function runs once, with stand-ins for its positional arguments, so it may only compare
    columns with them: they are numbers, strings or UUIDs. Keyword arguments are passed as they
    are, and each new value composes another statement.
    """

    def __init__(self, compose: Callable[_P, QuerySet[Any, _Row]]) -> None:
        self._compose: Callable[..., QuerySet[Any, _Row]] = compose
        self._statements: dict[object, _Statement] = {}

    def __call__(self, *values: _P.args, **shape: _P.kwargs) -> list[_Row]:
        return list(self._bind(values, shape))

    def first(self, *values: _P.args, **shape: _P.kwargs) -> _Row | None:
        return next(iter(self._bind(values, shape)), None)

    def iterator(self, *values: _P.args, **shape: _P.kwargs) -> Iterator[_Row]:
        """For more rows than should be held at once."""
        return self._bind(values, shape).iterator()

    def _bind(self, values: tuple[object, ...], shape: dict[str, Any]) -> QuerySet[Any, _Row]:
        """Return the queryset with a compiler that has its SQL ready. The ORM does the rest."""
        connection = connections[DEFAULT_DB_ALIAS]
        key = (connection.vendor, len(values), *shape.items())
        if (statement := self._statements.get(key)) is None:
            queryset = self._compose(*map(_Slot, range(len(values))), **shape)
            compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
            statement = self._statements[key] = _Statement(queryset, compiler, *compiler.as_sql())

        stored = [
            _UUID.get_db_prep_value(value, connection) if isinstance(value, UUID) else value
            for value in values
        ]
        parameters = tuple(
            stored[each.position] if isinstance(each, _Slot) else each
            for each in statement.parameters
        )
        ready = copy(statement.compiler)
        ready.connection, ready.as_sql = connection, lambda: (statement.sql, parameters)
        bound: QuerySet[Any, _Row] = statement.queryset.all()
        vars(bound.query)["get_compiler"] = lambda using: ready
        return bound
