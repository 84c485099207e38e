"""Limits on guessing passwords and on making accounts."""

import ipaddress

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from memory.runtime.rates import Rate

WINDOW_SECONDS = 15 * 60
GUESSES_PER_ACCOUNT_AND_ADDRESS = 10
GUESSES_PER_ADDRESS = 50
# Higher than one address can reach, so that no single stranger can lock an owner out.
GUESSES_PER_ACCOUNT = 100
SIGNUPS_PER_ADDRESS = 30


def count_guess(request: HttpRequest, username: str) -> None:
    """Count a password before it is checked, so that parallel guesses can't outrun the limit."""
    for rate in _guess_rates(request, username):
        _spend(rate)


def refund_guess(request: HttpRequest, username: str) -> None:
    """Take back the count for a password that was right."""
    for rate in _guess_rates(request, username):
        rate.refund()


def count_signup(request: HttpRequest) -> None:
    _spend(Rate(f"signup {_address(request)}", SIGNUPS_PER_ADDRESS, WINDOW_SECONDS))


def _spend(rate: Rate) -> None:
    if rate.spend():
        raise ValidationError(
            f"Too many attempts. Try again in {WINDOW_SECONDS // 60} minutes.", code="throttled"
        )


def _guess_rates(request: HttpRequest, username: str) -> list[Rate]:
    address = _address(request)
    # Guesses at an old password don't count against a new one.
    username += (
        User.objects.filter(username=username).values_list("password", flat=True).first() or ""
    )
    return [
        Rate(f"pair {address} {username}", GUESSES_PER_ACCOUNT_AND_ADDRESS, WINDOW_SECONDS),
        Rate(f"address {address}", GUESSES_PER_ADDRESS, WINDOW_SECONDS),
        Rate(f"account {username}", GUESSES_PER_ACCOUNT, WINDOW_SECONDS),
    ]


def _address(request: HttpRequest) -> str:
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:  # A Unix socket has no address.
        return ""
    if address.version == 6:
        # One subscriber holds a whole /64.
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return str(address)
