from django import template
from django.conf import settings

from chat.demo.progress import read_stage

register = template.Library()
register.simple_tag(read_stage, name="read_stage")


@register.simple_tag
def summaries_call_a_provider() -> bool:
    return not settings.LONGTHREAD_EMBEDDED and settings.LONGTHREAD_SUMMARIZER != "extractive"
