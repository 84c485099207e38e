"""How a context's room is shared out. What a part leaves goes to the parts after it."""

#: The most that each part may take in the first round, as a share of the whole room.
PINS = 1 / 2
WISHES = 1 / 6
CORRECTIONS = 1 / 3
FACTS = 1 / 12
#: A timeline that must be squeezed, and the part of it that precedes the window.
TIMELINE = 1 / 2
OLDER = 1 / 8
#: Notes get this before recall, and as much again after it.
NOTES = 1 / 24

#: The default of LONGTHREAD_KEEP_TOKENS, as a share of the budget.
KEEP = 1 / 2
#: The coarsest tiling goes whole up to here, since squeezing changes it with every turn.
UNSQUEEZED = 3 / 5
#: A squeezed timeline's share when one large turn needs it: a file that is being worked on.
LARGE_TURN = 4 / 5
#: Its share when the question is about the whole chat, and so no more about its end than the rest.
WHOLE_CHAT = 1 / 4
#: A smaller remainder stays unused, so that a squeezed timeline doesn't follow each message.
WORTH_RECUTTING = 1 / 16
#: The most that a turn may take of the timeline's room when its summary is opened.
OPENED_TURN = 1 / 4
#: Of recall's room, for the finer summaries that a question about the whole chat brings.
DETAILS = 1 / 8
#: The same when it names no subject to look for: "Summarize this chat."
DETAILS_OF_EVERYTHING = 1 / 2

#: All files together, unless the chat is so short that it leaves more.
FILES = 3 / 5
#: The parts of files too large to go whole: those of the new message, and earlier ones.
NEW_FILE_PARTS = 1 / 2
FILE_PARTS = 1 / 4
MOST_FILES_IN_HAND = 20
