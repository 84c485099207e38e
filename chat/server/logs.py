"""Keeps addresses and the messages of unexpected errors out of the log.

An address can hold a one-time token, and an error can quote a conversation or a key.
"""

import asyncio
import logging
import re
import traceback


class WithoutAddresses(logging.Filter):
    """Name a failed request by its route, and an error by its class and where it arose."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == "django.security.DisallowedHost":
            record.msg = "Refused a request for an unknown host. Set LONGTHREAD_URL to allow one."
            record.args, record.exc_info = (), None
        elif record.name == "asyncio":
            # It goes on to quote a callback's arguments, or a task's result.
            record.msg, record.args = re.split(r"[(\n]", record.getMessage())[0], ()
        elif (request := getattr(record, "request", None)) and isinstance(record.args, tuple):
            match = request.resolver_match
            route = f"/{match.route}" if match else "(no route)"
            # Django passes the path last in each of its messages about a response.
            if record.args and str(record.args[-1]).startswith("/"):
                record.args = (*record.args[:-1], route)
        if record.exc_info and (error := record.exc_info[1]):
            record.exc_info, record.exc_text = None, _trace(error)
            if isinstance(record.args, tuple):
                name = type(error).__name__
                record.args = tuple(name if one is error else one for one in record.args)
        return True


class WithoutHealthChecks(logging.Filter):
    """Django would log an error for every poll of an outage."""

    def filter(self, record: logging.LogRecord) -> bool:
        polled = getattr(record, "request", None) and vars(record)["request"].path
        return bool(record.exc_info) or not str(polled).startswith("/health")


class WithoutCancellations(logging.Filter):
    """The Redis layer would log an error for each tab that is closing as the site stops."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _trace(error: BaseException | None) -> str:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return "Caused by ".join(
        f"{type(one).__name__}, at:\n{''.join(traceback.format_tb(one.__traceback__))}"
        for one in chain
    ).rstrip()
