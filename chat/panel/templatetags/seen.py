from hashlib import sha256

from django import template

register = template.Library()


@register.filter
def fingerprint(text: str) -> str:
    """By this a form says which words it was opened on."""
    return sha256(text.encode()).hexdigest()[:16]
