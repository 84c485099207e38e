from decimal import Decimal

from django import template

register = template.Library()

_SMALLEST = Decimal("0.0001")


@register.filter
def dollars(price: Decimal) -> str:
    """A reply often costs a fraction of a cent, so small sums get four places."""
    if 0 < price < _SMALLEST:
        return f"under ${_SMALLEST}"
    return f"${price:,.4f}" if 0 < price < 1 else f"${price:,.2f}"
