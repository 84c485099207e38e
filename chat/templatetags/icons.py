from django import template

from chat.icons import icon

register = template.Library()
register.simple_tag(icon)
