from django import template

from chat.markdown import render_markdown, render_said
from chat.markdown.kept import shown_messages

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("as_said", render_said)
register.filter("shown_messages", shown_messages)
