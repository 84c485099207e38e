"""Where in the memory message a provider's cache should be marked.

Such a provider reuses a beginning only up to a mark that an earlier request had too, takes four
marks, and charges extra for what it stores. So a part is one block, whose edges never move.
"""

from memory.context.memory_message import block
from memory.context.selection import Context
from memory.provider.values import TextPart
from memory.values import SegmentRecord


def in_parts(memory: str, opening: str, context: Context) -> list[TextPart]:
    pieces = [*context.leading, *context.timeline]
    texts = [opening, *map(block, pieces)]
    summaries = [at for at, piece in enumerate(pieces, 1) if isinstance(piece, SegmentRecord)]
    # Of each pair, one finds what an earlier prompt stored, and one stores for the next. The
    # summaries' pair serves when a new summary takes the place of turns.
    marked = {*[len(context.leading), *summaries][-2:]}
    if not context.truncated:
        # Turns that are squeezed are cut differently next time, and storing them would be waste.
        marked |= {len(pieces) - 1, len(pieces)}
    texts.append(memory[sum(map(len, texts)) :])
    return [
        TextPart(type="text", text=text, reusable=at > 0 and at in marked)
        for at, text in enumerate(texts)
    ]
