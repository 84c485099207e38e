"""Finding TeX in Markdown, and turning it into MathML."""

import re
from html import escape, unescape
from xml.etree.ElementTree import tostring

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from chat.markdown.limits import MAX_FORMULA_CHARACTERS, Budget

_CLOSERS = {"$$": "$$", "\\[": "\\]"}
# Models favor these, which the converter knows only by their near relatives.
_ENVIRONMENTS = {"aligned": "align*", "gathered": "matrix"}
_INLINE = re.compile(
    r"""
      \$\$ (?P<display> (?:\\.|[^\\$`])++ ) \$\$
    | \\\[ (?P<bracketed> (?:\\[^\]]|[^\\`])++ ) \\\]
    | \\\( (?P<parenthesized> (?:\\[^)]|[^\\`])++ ) \\\)
    # Single dollars hug their formula and stand apart from words, unlike $5, US$5 or $A/$B.
    | (?<![\w$]) \$ (?!\s) (?P<dollars> (?:\\.|[^\\$`\n])++ ) (?<!\s) \$ (?!(?!th\b)[\w{(])
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_PRICE_IN_A_SENTENCE = re.compile(r"\d[\d.,]*+\w?[\s,;]++[^\W\d]{2}[^\\^_=]*+")
# Without one of these, \[1\] is a pair of escaped brackets.
_MATHEMATICAL = re.compile(r"[\\^_=+<>]")
# A macro can double its text at each step.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new[a-z]+|providecommand|[egx]?def|let|Declare[A-Z])")


def inline_math(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    end = min(state.posMax, state.pos + MAX_FORMULA_CHARACTERS)
    match = _INLINE.match(state.src, state.pos, end)
    if not match or not match.lastgroup:
        return False
    kind, tex = match.lastgroup, match[match.lastgroup]
    if kind == "dollars" and _PRICE_IN_A_SENTENCE.fullmatch(tex):
        return False
    if kind == "bracketed" and not _MATHEMATICAL.search(tex):
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content = tex
        token.meta = {"display": kind in ("display", "bracketed"), "source": match[0]}
    state.pos = match.end()
    return True


def block_math(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Take a formula that has lines of its own, before a `-` or `=` in it is read as Markdown."""
    start = state.bMarks[start_line] + state.tShift[start_line]
    closer = _CLOSERS.get(state.src[start : start + 2])
    if closer is None or state.is_code_block(start_line):
        return False
    close = state.src.find(closer, start + 2, start + MAX_FORMULA_CHARACTERS)
    last_line = start_line + state.src.count("\n", start, max(start, close))
    if not start_line < last_line < end_line:
        return False
    if state.src[close + 2 : state.eMarks[last_line]].strip():
        return False
    source = state.getLines(start_line, last_line + 1, state.blkIndent, False).strip()
    if "`" in source:
        return False
    if not silent:
        token = state.push("math", "math", 0)
        token.content = source[2:-2]
        token.meta = {"display": True, "source": source}
        state.line = last_line + 1
    return True


def render_math(tex: str, budget: Budget, *, display: bool, source: str) -> str:
    """Return MathML, or the source as code if it can't be converted."""
    mathml = None if budget.spent or _DEFINES_MACRO.search(tex) else _convert(tex, display)
    if mathml is None:
        return f"<code>{escape(source)}</code>"
    if display:
        return f'<span class="prose__scroll" tabindex="0">{mathml}</span>'
    return f'<span class="prose__math">{mathml}</span>'


def _convert(tex: str, display: bool) -> str | None:
    from latex2mathml.converter import convert_to_element

    for environment, known in _ENVIRONMENTS.items():
        tex = tex.replace(f"{{{environment}}}", f"{{{known}}}")
    try:
        # Its own serializer unescapes everything, which would turn \text{<b>} into a tag.
        math = convert_to_element(tex, display="block" if display else "inline")
        for element in math.iter():
            element.text = unescape(element.text or "")
            if element.tag == "mi" and len(element.text) > 1 and element.text.isalpha():
                element.tag = "mo"  # A name such as "sin" then keeps its distance from the "x".
        return tostring(math, encoding="unicode", short_empty_elements=False)
    except Exception:  # Its errors share no base class, and bad TeX raises built-in ones too.
        return None
