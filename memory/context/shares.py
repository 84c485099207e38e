"""How a context's room is shared out. What a part leaves goes to the parts after it."""

#: The most that each part may take in the first round, as a share of the whole room.
PINS = 1 / 2
WINDOW = 1 / 2
SEGMENTS = 1 / 5
NOTES = 1 / 12

#: The most that recall may add to a reply's prompt.
RECALL_TOKENS = 4_000
