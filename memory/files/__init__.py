"""Files that people bring: their bytes, their text, and the messages that they came with."""
