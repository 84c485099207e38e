"""Every route that the resolver knows, and addresses for it that name real objects."""

import re
from itertools import product

from django.urls import URLResolver, get_resolver

_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


def find_routes(patterns=None, prefix="/"):
    """Yield each route as a template, such as `/c/{conversation_id}/send/`."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        part = _PARAMETER.sub(lambda found: f"{{{found[1] or found[2]}}}", str(pattern.pattern))
        route = prefix + part.strip("^$")
        if isinstance(pattern, URLResolver):
            yield from find_routes(pattern.url_patterns, route)
        else:
            yield route


def addresses(route, values_for):
    """Yield the route with every combination of `values_for(route, name)` filled in."""
    names = re.findall(r"{(\w+)}", route)
    for values in product(*(values_for(route, name) for name in names)):
        yield route.format(**dict(zip(names, values, strict=True)))
