"""Finding TeX in Markdown."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from chat.markdown.limits import MAX_FORMULA_CHARACTERS

_CLOSERS = {"$$": "$$", "\\[": "\\]"}
#: Those that are math without any delimiter around them, unlike `itemize` or `document`.
_ENVIRONMENT = (
    r"(?:(?:fl)?align(?:ed)?(?:at)?|equation|eqnarray|gather(?:ed)?|multline|split"
    r"|d?array|d?r?cases|(?:[pbBvV]|small)?matrix)\*?"
)
_OPENER = re.compile(rf"\$\$|\\\[|\\begin\{{({_ENVIRONMENT})\}}")
# Words in a formula may hold a formula in turn, between dollars of its own.
_WORDS = r"\\(?:text[a-z]*|tag\*?)\{[^{}`\n]*+\}"
_INLINE = re.compile(
    rf"""
      \$\$ (?P<display> (?:{_WORDS}|\\.|[^\\$`])++ ) \$\$
    | \\\[ (?P<bracketed> (?:\\[^\]]|[^\\`])++ ) \\\]
    | \\\( (?P<parenthesized> (?:{_WORDS}|\\[^)]|[^\\`])++ ) \\\)
    | (?P<bare> \\begin\{{(?P<name>{_ENVIRONMENT})\}} [^`]*? \\end\{{(?P=name)\}} )
    # Single dollars hug their formula and stand apart from words, unlike $5, US$5 or $A/$B.
    | (?<![\w$]) \$ (?!\s) (?P<dollars> (?:{_WORDS}|\\.|[^\\$`\n])++ ) (?<!\s) \$
      (?!(?!th\b)[\w{{(])
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_PRICE_IN_A_SENTENCE = re.compile(r"\d[\d.,]*+\w?[\s,;]++[^\W\d]{2}[^\\^_=]*+")
_MATHEMATICAL = re.compile(r"[\\^_=+<>]")
_CITATION = re.compile(r"\d[\d\s,;–-]*|\.+|…")
_PHRASE = re.compile(r"[^\W\d]{3}\s+[^\W\d]{2}")
_WORD = re.compile(r"[^\W\d]{3}|[\u2e80-\ud7ff]")


def match_formula(text: str, start: int, end: int | None = None) -> re.Match[str] | None:
    """Match a formula within a paragraph. Its last group is the TeX."""
    end = min(end or len(text), start + MAX_FORMULA_CHARACTERS)
    match = _INLINE.match(text, start, end)
    if not match or _PRICE_IN_A_SENTENCE.fullmatch(match["dollars"] or ""):
        return None
    return None if match["bracketed"] and _is_escaped_brackets(match) else match


def _is_escaped_brackets(match: re.Match[str]) -> bool:
    r"""Tell \[1\], \[sic\] and a task's \[x\] from \[ x \] and \[2x\]."""
    inside = match["bracketed"]
    if _MATHEMATICAL.search(inside):
        return False
    if inside.isspace() or _PHRASE.search(inside) or _CITATION.fullmatch(inside):
        return True
    if inside[0].isspace() and inside[-1].isspace():
        return False
    is_alone = match[0] in match.string.split("\n")
    return bool(_WORD.search(inside)) or (inside.isalpha() and not is_alone)


def inline_math(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    match = match_formula(state.src, state.pos, state.posMax)
    if not match or not match.lastgroup:
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content = match[match.lastgroup]
        display = match.lastgroup not in ("dollars", "parenthesized")
        token.meta = {"display": display, "source": match[0]}
    state.pos = match.end()
    return True


def find_closer(text: str, start: int = 0) -> str | None:
    """Return what would end the displayed formula that opens at `start`, if one does."""
    opener = _OPENER.match(text, start)
    return (_CLOSERS.get(opener[0]) or f"\\end{{{opener[1]}}}") if opener else None


def block_math(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Take a formula that has lines of its own, before a `-` or `=` in it is read as Markdown."""
    start = state.bMarks[start_line] + state.tShift[start_line]
    closer = find_closer(state.src, start)
    if closer is None or state.is_code_block(start_line):
        return False
    close = state.src.find(closer, start + 2, start + MAX_FORMULA_CHARACTERS)
    last_line = start_line + state.src.count("\n", start, max(start, close))
    if not start_line < last_line < end_line:
        return False
    if state.src[close + len(closer) : state.eMarks[last_line]].strip():
        return False
    source = state.getLines(start_line, last_line + 1, state.blkIndent, False).strip()
    if "`" in source:
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content = source[2:-2] if closer in _CLOSERS.values() else source
        token.meta = {"display": True, "source": source}
        state.line = last_line + 1
    return True
