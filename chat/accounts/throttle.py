"""Limits on guessing passwords and on making accounts, counted in Django's cache."""

import hashlib
import ipaddress
from dataclasses import dataclass

from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest

WINDOW_SECONDS = 15 * 60
GUESSES_PER_ACCOUNT_AND_ADDRESS = 10
GUESSES_PER_ADDRESS = 50
# Higher than one address can reach, so that no single stranger can lock an owner out.
GUESSES_PER_ACCOUNT = 100
SIGNUPS_PER_ADDRESS = 30


@dataclass(frozen=True)
class _Counter:
    name: str
    limit: int

    @property
    def key(self) -> str:
        # Hashed, because people sometimes type their password as their username.
        return f"accounts:{hashlib.sha256(self.name.encode()).hexdigest()}"

    def add(self, amount: int) -> int:
        cache.add(self.key, 0, WINDOW_SECONDS)
        try:
            count = cache.incr(self.key, amount)
        except ValueError:  # The window ended between the two calls.
            return 0
        if count <= 0:
            cache.delete(self.key)
        return count

    def spend(self) -> None:
        if self.add(1) > self.limit:
            self.add(-1)
            raise ValidationError(
                f"Too many attempts. Try again in {WINDOW_SECONDS // 60} minutes.", code="throttled"
            )


def count_guess(request: HttpRequest, username: str) -> None:
    """Count a password before it is checked, so that parallel guesses can't outrun the limit."""
    for counter in _guess_counters(request, username):
        counter.spend()


def refund_guess(request: HttpRequest, username: str) -> None:
    """Take back the count for a password that was right."""
    for counter in _guess_counters(request, username):
        counter.add(-1)


def count_signup(request: HttpRequest) -> None:
    _Counter(f"signup {_address(request)}", SIGNUPS_PER_ADDRESS).spend()


def _guess_counters(request: HttpRequest, username: str) -> list[_Counter]:
    address = _address(request)
    return [
        _Counter(f"pair {address} {username}", GUESSES_PER_ACCOUNT_AND_ADDRESS),
        _Counter(f"address {address}", GUESSES_PER_ADDRESS),
        _Counter(f"account {username}", GUESSES_PER_ACCOUNT),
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
