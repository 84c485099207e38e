"""The filter by which a form says which words it was opened on."""

from django import template

from chat.inspector.origins import digest

register = template.Library()
register.filter("fingerprint", digest)
