"""Providers' keys as they are stored: encrypted with the installation's secret."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.module_loading import import_string


def seal(key: str) -> str:
    return key and _cipher().encrypt(key.encode()).decode()


def unseal(sealed: str) -> str | None:
    """Return the key, or None if the secret has changed since it was stored."""
    try:
        return sealed and _cipher().decrypt(sealed).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    secret = import_string(settings.PROVIDER_SECRET)()
    derived = salted_hmac("provider keys", "", secret, algorithm="sha256")
    return Fernet(urlsafe_b64encode(derived.digest()))
