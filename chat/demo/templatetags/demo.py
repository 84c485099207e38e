from django import template

from chat.demo.progress import read_stage
from memory.provider.choices import summarizer_name, summary_provider

register = template.Library()
register.simple_tag(read_stage, name="read_stage")


@register.simple_tag
def summaries_call_a_provider() -> bool:
    return summarizer_name() != "extractive" and not summary_provider().address_file
