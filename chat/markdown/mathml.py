"""Drawing TeX as MathML that needs no `style` attribute, which the site's policy forbids."""

import colorsys
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import escape
from html.entities import html5
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from math_core import LatexError, LatexToMathML

from chat.markdown.limits import Budget
from chat.markdown.tex import LABEL, MACROS, reword

#: The class for each style of the converter's, by how its declaration starts. Others are dropped.
_STYLES = {
    "text-align:left": "math--left",
    "text-align:right": "math--right",
    "padding-left:0.1em": "math--between-lines",
    "padding-left:0": "math--flush-left",
    "padding-right:0": "math--flush-right",
    "padding-left:1em": "math--apart",
    "padding-top:0": "math--close",
    "margin-left:-": "math--back",
    "width:100%": "math--numbered",
    "width:50%": "math--margin",
}
_TEXT_STYLES = {"b": "math--bold", "i": "math--italic", "code": "math--mono"}
#: Colors become the nearest of the site's own, so that none is lost on either background.
_HUES = {
    0: "math--red",
    35: "math--orange",
    120: "math--green",
    220: "math--blue",
    295: "math--purple",
    360: "math--red",
}
_LINE = re.compile(r"border-(top|bottom|left|right):.*?(solid|dashed|double)")
_COLOR = re.compile(r"color:#([\da-fA-F]{6})")
_ENTITY = re.compile(r"&(?!lt;|gt;|amp;|quot;)(\w+;)")
_RULES = {"mover": "math--overline", "munder": "math--underline"}
_RULE = "\N{COMBINING LOW LINE}"

#: The converter takes up to 2 kB of stack a character, and some systems give a thread 1 MB.
_SHALLOW_CHARACTERS = 200
_DEEP_STACK_BYTES = 32 * 2**20
_starting_thread = threading.Lock()

CLASSES = frozenset(
    [*_STYLES.values(), *_TEXT_STYLES.values(), *_HUES.values(), *_RULES.values(), "math--prime"]
    + [
        f"math--{side}-{kind}"
        for side in ("top", "bottom", "left", "right")
        for kind in ("solid", "dashed", "double")
    ]
)


class Formulas:
    """The formulas of one text, whose equations are numbered in a row."""

    def __init__(self) -> None:
        self._converter = LatexToMathML(
            macros=MACROS, allow_unreliable_rendering=True, fancy_error=False
        )

    def render(self, tex: str, budget: Budget, *, display: bool, source: str) -> str:
        """Return MathML, or the source as code if it can't be converted."""
        try:
            mathml = None if budget.spent else self._draw(tex, display)
        except (LatexError, ParseError, RecursionError, ValueError):
            mathml = None
        if mathml is None:
            return f"<code>{escape(source)}</code>"
        if display:
            return f'<span class="prose__scroll" tabindex="0">{mathml}</span>'
        return f'<span class="prose__math">{mathml}</span>'

    def _draw(self, tex: str, display: bool) -> str:
        tex, labels = reword(tex)
        math = self._convert(tex, display)
        places = {LABEL.format(number): label for number, label in enumerate(labels)}
        for element in list(math.iter("mtext")):
            if label := places.get(element.text or ""):
                element.tag, element.text = "mrow", None
                element.extend(self._convert(label, False))
        for element in list(math.iter()):
            _restyle(element)
        for table in math.iter("mtable"):
            _tidy_table(table)
        # Inside one row, or Firefox would break a long formula at any place.
        math.tag, math.attrib = "mrow", {}
        whole = Element("math", display="block" if display else "inline")
        whole.append(math)
        return tostring(whole, encoding="unicode", short_empty_elements=False)

    def _convert(self, tex: str, display: bool) -> Element:
        convert = partial(self._converter.convert_with_global_state, tex, displaystyle=display)
        mathml = convert() if len(tex) <= _SHALLOW_CHARACTERS else _on_deep_stack(convert)
        return fromstring(_ENTITY.sub(lambda name: html5.get(name[1], name[0]), mathml))


def _on_deep_stack(convert: Callable[[], str]) -> str:
    """Native code that runs out of stack raises nothing: it ends the process."""
    with ThreadPoolExecutor(1) as thread:
        with _starting_thread:
            usual_bytes = threading.stack_size(_DEEP_STACK_BYTES)
            try:
                result = thread.submit(convert)
            finally:
                threading.stack_size(usual_bytes)
        return result.result()


def _restyle(element: Element) -> None:
    declarations = element.attrib.pop("style", "").replace(": ", ":").split(";")
    classes = [_class_for(one) for one in declarations if one]
    if element.tag == "mtext" and len(element):
        classes += [_TEXT_STYLES.get(inner.tag, "") for inner in element.iter()]
        element.text, element[:] = "".join(element.itertext()), []
    elif element.tag == "menclose":
        # The stylesheet draws the strokes that these would stand for.
        element[:] = [one for one in element if not one.get("class", "").startswith("menclose-")]
    elif element.tag in _RULES and element[-1].text == _RULE:
        # Chromium would draw this character through the letters.
        classes.append(_RULES[element.tag])
        element.tag, element.attrib, element[:] = "mrow", {}, element[:-1]
    elif element.tag == "mo" and element.text in ("′", "″", "‴"):
        classes.append("math--prime")
    element.attrib.pop("class", None)
    if any(classes):
        element.set("class", " ".join(filter(None, classes)))


def _class_for(declaration: str) -> str:
    if line := _LINE.match(declaration):
        return f"math--{line[1]}-{line[2]}"
    if color := _COLOR.match(declaration):
        hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(color[1]))
        return _HUES[min(_HUES, key=lambda one: abs(one - hue * 360))] if saturation > 0.2 else ""
    return next((name for start, name in _STYLES.items() if declaration.startswith(start)), "")


def _tidy_table(table: Element) -> None:
    """Turn the empty row that the converter adds under a last line into the table's own line."""
    if len(table) > 1 and len(table[-1]) == 1 and not len(cell := table[-1][0]):
        lines = re.findall(r"math--top-(\w+)", cell.get("class", ""))
        table.remove(table[-1])
        for kind in lines:
            table.set("class", f"{table.get('class', '')} math--bottom-{kind}".strip())
