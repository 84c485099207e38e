"""Rewording the TeX that models write, which is KaTeX's, as the TeX that math-core reads."""

import re
from collections.abc import Callable, Iterator

from chat.markdown.limits import MAX_NESTING

#: None may use an argument twice, or nesting it would double the formula at each step.
MACROS = {
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "pmb": r"\boldsymbol{#1}",
    "sout": r"\cancel{#1}",
    "cancelto": r"\cancel{#2}^{#1}",
    "href": "{#2}",
    "mathsfit": r"\mathsf{#1}",
    "overlinesegment": r"\overline{#1}",
    "underlinesegment": r"\underline{#1}",
    "textcircled": r"\text{(#1)}",
    "varlimsup": r"\limsup",
    "varliminf": r"\liminf",
    "varinjlim": r"\underrightarrow{\lim}",
    "varprojlim": r"\underleftarrow{\lim}",
    "enskip": r"\enspace",
    "thicksim": r"\sim",
    "thickapprox": r"\approx",
    "varpropto": r"\propto",
    "shortmid": r"\mid",
    "nshortmid": r"\nmid",
    "shortparallel": r"\parallel",
    "nshortparallel": r"\nparallel",
    "smallsetminus": r"\setminus",
    "smallsmile": r"\smile",
    "smallfrown": r"\frown",
    "mapsfrom": "↤",
    **{name: rf"\text{{{name}}}" for name in ("TeX", "LaTeX", "KaTeX")},
    **dict.fromkeys(["centerdot", "sdot"], r"\cdot"),
    **dict.fromkeys(["intop", "smallint"], r"\int"),
    **dict.fromkeys(["dotsc", "dotso", "mathellipsis"], r"\ldots"),
    **dict.fromkeys(["dotsb", "dotsi", "dotsm"], r"\cdots"),
    **dict.fromkeys(["mathclap", "mathllap", "mathrlap", "mathnormal", "smash", "vcenter"], "{#1}"),
    **dict.fromkeys(["clap", "llap", "rlap"], r"\text{#1}"),
}
#: Stands in the output for the label of the `\tag` with this number.
LABEL = "longthread-label-{}"

_LENGTH = r"\s*-?[\d.]+\s*[a-z]{2}\s*"
_REWORDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        # Hints about size and spacing, without which a formula means the same.
        rf"\\\\\*?\[{_LENGTH}\]": r"\\\\",
        r"\\(?:tiny|(?:script|footnote|normal)size|small|[lL]arge|LARGE|[hH]uge)(?![a-zA-Z])": " ",
        r"\\(?:allowbreak|nobreak|hfill)(?![a-zA-Z])": " ",
        r"\\renewcommand\s*\{?\\arraystretch\}?\s*\{[\d.]*\}": "",
        r"(?<![a-zA-Z\\])@\{[^{}]*\}": "",
        r"\\smash\[[tb]+\]": r"\\smash",
        r"\\\\\s*(?=\\end\b|$)": "",
        r"\\hline(?:\s*\\hline)+": r"\\hline",
        # Environments, by their nearest relatives.
        r"(\\(?:begin|end))\{split\}": r"\1{aligned}",
        r"(\\(?:begin|end))\{flalign(\*?)\}": r"\1{align\2}",
        r"(\\(?:begin|end))\{(align(?:ed)?)at(\*?)\}(?:\s*\{\d+\})?": r"\1{\2\3}",
        r"(\\(?:begin|end))\{([pbBvV]?matrix)\*\}(?:\[[lcr]\])?": r"\1{\2}",
        r"\\begin\{smallmatrix\}": r"\\begin{subarray}{c}",
        r"\\end\{smallmatrix\}": r"\\end{subarray}",
        r"\\begin\{eqnarray\*?\}": r"\\begin{darray}{rcl}",
        r"\\end\{eqnarray\*?\}": r"\\end{darray}",
        # Other spellings.
        r"\\newline(?![a-zA-Z])": r"\\\\",
        r"\\AA(?![a-zA-Z])": "Å",
        r"(\\(?:left|right|middle|[bB]igg?[lrm]?))\s*(?:<|\\lt\b)": r"\1\\langle ",
        r"(\\(?:left|right|middle|[bB]igg?[lrm]?))\s*(?:>|\\gt\b)": r"\1\\rangle ",
        r"\\not\s*\\implies(?![a-zA-Z])": r"\\;\\nRightarrow\\;",
        r"\\not\s*\\impliedby(?![a-zA-Z])": r"\\;\\nLeftarrow\\;",
        r"\\not\s*\\iff(?![a-zA-Z])": r"\\;\\nLeftrightarrow\\;",
        r"\\not\s*\|": r"\\nmid ",
        r"\\not(?:\s*\\!)+": r"\\not ",
        r"\\(?:hbox|mbox|textnormal|textup|textmd)(?![a-zA-Z])": r"\\text",
        r"color\{#?([\da-fA-F]{6})\}": r"color[HTML]{\1}",
        r"color\{#([\da-fA-F])([\da-fA-F])([\da-fA-F])\}": r"color[HTML]{\1\1\2\2\3\3}",
        r"\\textcolor(\[\w+\]\{[^{}]*\})\s*\{": r"{\\color\1",
        r"\\f?colorbox(?:\{#?\w+\}){1,2}(?=\{)": r"\\fbox",
        # A percentage, which TeX would take for a comment and drop with the rest of its line.
        r"(?<=\d)%": r"\\%",
    }.items()
]
_TOKEN = re.compile(r"\\(?:[a-zA-Z]+|.)|.", re.DOTALL)
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm|sf|tt)?|emph)\s*(?=\{)")
_TAG = re.compile(r"\\tag\*?\s*(?=\{)")
_MATH_IN_TEXT = re.compile(r"(?<!\\)\$((?:\\.|[^\\$])+)\$|\\\((.+?)\\\)", re.DOTALL)
_SPECIAL_IN_TEXT = re.compile(r"\\?([_&#%$])")
_NUMBERED = re.compile(r"\\begin\{(?:align|equation|gather|multline)\*?\}")
# A macro can double its text at each step.
_DEFINES_MACRO = re.compile(r"\\(?:(?:re)?new[a-z]+|providecommand|[egx]?def|let|Declare[A-Z])")


def reword(tex: str) -> tuple[str, list[str]]:
    """Return the formula, and the TeX of each `LABEL` in it. Raises ValueError to refuse it."""
    for pattern, replacement in _REWORDINGS:
        tex = pattern.sub(replacement, tex)
    if _DEFINES_MACRO.search(tex):
        raise ValueError("The formula defines a macro.")
    if any(depth > MAX_NESTING for _, depth in _tokens(tex)):
        raise ValueError("The formula nests too deeply.")

    labels: list[str] = []
    is_numbered = _NUMBERED.search(tex)

    def take_label(command: str, label: str) -> str:
        labels.append(_reword_text(r"\text", label if "*" in command else f"({label})"))
        return rf"\tag*{{{LABEL.format(len(labels) - 1)}}}" if is_numbered else ""

    tex = _replace_calls(_TEXT, _reword_text, _replace_calls(_TAG, take_label, tex))
    outermost = {token[0] for token, depth in _tokens(tex) if depth == 0}
    if outermost & {"&", "\\\\"}:
        environment = "aligned" if "&" in outermost else "gathered"
        tex = f"\\begin{{{environment}}}{tex}\n\\end{{{environment}}}"
    if labels and not is_numbered:
        labels = [r"\,".join(labels)]
        tex = f"\\begin{{equation}}{tex}\n\\tag*{{{LABEL.format(0)}}}\\end{{equation}}"
    return tex, labels


def _reword_text(command: str, text: str) -> str:
    """Lift formulas out of the words, and escape what is meant literally there."""
    parts, done = [], 0
    for found in [*_MATH_IN_TEXT.finditer(text), None]:
        # Without the braces, the converter would drop a space that follows.
        words = _SPECIAL_IN_TEXT.sub(r"\\\1{}", text[done : found.start() if found else None])
        parts.append(f"{command}{{{words}}}")
        if found:
            parts.append(f"{{{found[1] or found[2]}}}")
            done = found.end()
    return f"{{{''.join(parts)}}}"


def _replace_calls(command: re.Pattern[str], replace: Callable[[str, str], str], tex: str) -> str:
    """Replace each use of a command, together with its argument in braces."""
    pieces, done = [], 0
    while call := command.search(tex, done):
        closers = (token.end() for token, depth in _tokens(tex, call.end()) if depth == 0)
        if (end := next(closers, None)) is None:
            break
        pieces += [tex[done : call.start()], replace(call[0], tex[call.end() + 1 : end - 1])]
        done = end
    return "".join(pieces) + tex[done:]


def _tokens(tex: str, start: int = 0) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each token, with the number of groups that are open after it."""
    depth = 0
    for token in _TOKEN.finditer(tex, start):
        depth += token[0] in ("{", r"\begin", r"\left")
        depth -= token[0] in ("}", r"\end", r"\right")
        yield token, depth
