"""`Composed`, which is part of the stable surface. Longthread itself uses plain querysets."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar

from django.db.models import QuerySet

_P = ParamSpec("_P")
_Row = TypeVar("_Row")


class Composed(Generic[_P, _Row]):
    """Decorates a function that returns a queryset. Calling it then returns the rows."""

    def __init__(self, compose: Callable[_P, QuerySet[Any, _Row]]) -> None:
        self._compose = compose

    def __call__(self, *values: _P.args, **shape: _P.kwargs) -> list[_Row]:
        return list(self._compose(*values, **shape))

    def first(self, *values: _P.args, **shape: _P.kwargs) -> _Row | None:
        return next(iter(self._compose(*values, **shape)), None)

    def iterator(self, *values: _P.args, **shape: _P.kwargs) -> Iterator[_Row]:
        return self._compose(*values, **shape).iterator()
