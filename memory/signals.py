"""How code outside the engine learns that its own copies of some text must go.

Each is sent under the scope's lock, in the transaction that removes the text and before it does.
"""

from django.dispatch import Signal

#: With `history`, and `turns`: a queryset of those to go, or None when the whole history does.
erasing = Signal()
#: With `history` and `text`: a note or a pin is about to be removed or reworded.
retracting = Signal()
