"""What a reply cost, and what it would have cost with the whole history in its prompt."""

from decimal import Decimal

from chat.inspector.kept_prompts import full_tokens, saved_tokens
from chat.replies.prompt import SentPrompt
from memory.models import DailyUsage, History, Spending
from memory.provider import Finished, Provider
from memory.provider.prices import price_of
from memory.provider.spending import charge
from memory.provider.values import Usage


def count_reply(
    history: History, provider: Provider, sent: SentPrompt, end: Finished
) -> Decimal | None:
    """Add the reply's calls to the history's spending, and return their price if it is known."""
    if not end.usages:
        return None
    price = price_of(provider, end.model, end.usages)
    full_price = price_of(provider, end.model, [_with_full_history(sent, end.usages[-1])])
    charge(history, Spending.Purpose.REPLY, end.model, end.usages, price, full_price)
    return price


def count_saving(sent: SentPrompt) -> None:
    DailyUsage.add(saved_tokens=saved_tokens(sent.basis, sent.prompt))


def _with_full_history(sent: SentPrompt, usage: Usage) -> Usage:
    """Give a plain chat its best case: all but one turn's worth is found in the cache."""
    tokens = full_tokens(sent.basis.history_tokens, sent.prompt)
    fresh_tokens = min(sent.prompt.tokens_by_part["message"] + usage.completion_tokens, tokens)
    return Usage(tokens, usage.completion_tokens, tokens - fresh_tokens)
