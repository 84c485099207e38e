"""How a context's room is shared out. What a part leaves goes to the parts after it."""

#: The most that each part may take in the first round, as a share of the whole room.
PINS = 1 / 2
WINDOW = 1 / 2
SEGMENTS = 1 / 5
NOTES = 1 / 12

_LEAST_RECALL_TOKENS = 1_000
_MOST_RECALL_TOKENS = 4_000


def recall_tokens(history_tokens: int) -> int:
    """Return the most that recall may add to a reply's prompt.

    It is less in a young chat, which would otherwise be recalled almost whole, labels and all.
    """
    return min(max(history_tokens // 4, _LEAST_RECALL_TOKENS), _MOST_RECALL_TOKENS)
