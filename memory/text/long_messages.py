"""What stays in the log of a message that is kept as a file: its ends, where people ask."""

GAP = "[… the whole of this message is attached as “Pasted text” …]"


def ends_of(text: str, characters: int) -> str:
    """Return so many characters of each end, cut at a line or a word where there is one."""
    text = text.strip()
    if len(text) <= 2 * characters:
        return text
    head, tail = text[:characters], text[-characters:]
    for mark in "\n ":
        if (cut := head.rfind(mark, characters // 2)) > 0:
            head = head[:cut]
            break
    for mark in "\n ":
        if (cut := tail.find(mark, 0, characters // 2)) >= 0:
            tail = tail[cut + 1 :]
            break
    return f"{head}\n{GAP}\n{tail}"
