"""Setting stored text inside a prompt so that it can't pass for the prompt's own structure."""


def quote(text: str) -> str:
    """Put `> ` before every line. Labels never start that way, so no text can forge one."""
    # splitlines() knows every character that a model might read as the end of a line.
    return "\n".join(f"> {line}" for line in text.splitlines() or [""])


def one_line(text: str) -> str:
    """Fold `text` on to a single line, for a name that stands inside a label."""
    return " ".join(text.split())
