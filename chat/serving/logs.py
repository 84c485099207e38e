"""Keeps addresses, which can hold one-time tokens, out of the log."""

import logging


class WithoutAddresses(logging.Filter):
    """Name a failed request by its route, such as `chats/<uuid:pk>/`, and not by its path."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "django.security.DisallowedHost":
            record.msg = "Refused a request for an unknown host. Set LONGTHREAD_URL to allow one."
            record.args, record.exc_info = (), None
        elif (request := getattr(record, "request", None)) and isinstance(record.args, tuple):
            match = request.resolver_match
            route = f"/{match.route}" if match else "(no route)"
            # Django passes the path last in each of its messages about a response.
            if record.args and str(record.args[-1]).startswith("/"):
                record.args = (*record.args[:-1], route)
        return True
