"""Finding the strings that are useless unless exact: addresses, codes and reference numbers.

Dates, amounts and counts are left alone, since an honest writer rewords and adds them up.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["web address", "email address", "code or reference number"]

_URL = re.compile(
    # Without a scheme, "ASP.NET/Blazor" and "Socket.io/Redis" are two products.
    r"(?:https?://|(?<![\w.])www\.|(?<![\w.@-])(?!(?:asp|vb|ado|ml|socket|draw)\.(?:net|io)/)"
    r"[a-z0-9.-]{1,80}\.(?-i:com|org|net|io)/)"
    r"[\w.:/?#@%&=+~-]*[\w/]",
    re.ASCII | re.IGNORECASE,
)
_URL_START = re.compile(r"\A(?:https?://)?(?:www\.)?", re.IGNORECASE)
_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z]{2,63})+(?![a-z0-9])", re.A | re.I
)
_TOKEN = re.compile(r"(?<![0-9][.,])(?<![A-Za-z0-9])[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_DATE = re.compile(r"(?:19|20)\d\d(?:[01]\d[0-3]\d|-[01]\d-[0-3]\d)(?:T\d+Z?)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_QUANTITY = re.compile(r"[\d-]+(?:[xX]\d+)?[A-Za-z-]+|(?:USD|EUR|GBP|JPY|CNY|RMB|BRL|INR|CHF)\d+")
_THINGS = (
    "order|invoice|ticket|booking|reservation|confirmation|tracking|reference|account|code|pin|id"
    "|pedido|factura|fatura|código|commande|facture|bestellung|rechnung"
)
_LABEL = re.compile(
    rf"(?:\b(?:{_THINGS})(?: (?:number|no\.|id|número))?(?: is| was)?(?::| [=–—-])? ?"
    r"|#|[单單编編]号[是为:：]? ?)\Z",
    re.IGNORECASE,
)
_LABEL_CHARACTERS = 40
_MARKS = re.compile(r"[*_`\"'“”‘’«»「」]")
_BRACKETS = re.compile(r"[(\[（]\Z")
_BRACKET_END = re.compile(r"[^\w\s]*[)\]）,;]")
_CURRENCY = re.compile(r"[*_`]* ?(?:[$€£¥元]|(?:dollars|euros|pounds|USD|EUR|GBP)\b)")

# An identifier may start or end at the edge of any of these: an escape, a digit of a dialing
# prefix, leading zeros, or a run of one sort of character.
_PIECE = re.compile(
    r"%[0-9A-F]{2}|\\[nrt]|(?:(?<=\+)|(?<=\+\d)|(?<=\+\d\d))\d|0+|[0-9]+|[A-Za-z]+|\d+"
    r"|[^\W\d_A-Za-z]+"
)
_MORE_OF_A_WORD = re.compile(r"[A-Za-z0-9]")
_VISIBLE_CUT = r"[^\sA-Za-z0-9]{0,20}(?:…|\.\.\.)"
_NEXT_NUMBER = re.compile(r"[-_](?=[A-Za-z]*[-_]?\d{3})")
_ADDED_WORDS = re.compile(r"\A[A-Za-z_-]+|(?:-[a-z]{3,})+\Z")
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+|\d{1,18}")
_SUM_BEFORE = r"\b(?:total\w*|sums?|balance|adds? up|comes? to)\b[^.\n\d]{0,24}"
_SUM_AFTER = r"(?:\.\d| (?:in (?:total|all)|altogether|units|items|pieces)\b)"


class Identifier(NamedTuple):
    kind: Kind
    text: str


def squash(text: str) -> str:
    """Keep only letters and digits, in one form, so that reformatting changes nothing."""
    bare = re.sub(r"[\W_]+", "", text)
    # Character by character, so that a piece of a text always squashes to a piece of it.
    return bare.translate({ord(each): _plain(each) for each in set(bare)})


def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    return unicodedata.normalize("NFKC", character).casefold()


class KnownText:
    """A source, searched whatever its spacing and case, where 4821 is not found in 48213."""

    def __init__(self, source: str) -> None:
        self._letters = squash(source)
        self._edges = {0}
        self._word_ends = {0}
        at = 0
        for piece in _PIECE.finditer(source):
            at += len(piece[0] if piece[0].isascii() and piece[0].isalnum() else squash(piece[0]))
            self._edges.add(at)
            if not (piece[0].isascii() and _MORE_OF_A_WORD.match(source, piece.end())):
                self._word_ends.add(at)

    def holds(self, text: str, *, end: Literal["piece", "word", "anywhere"] = "piece") -> bool:
        """Whether `text` is there, starting at the edge of a piece and ending as `end` says."""
        letters = squash(text)
        ends = self._word_ends if end == "word" else self._edges
        at = -1
        while (at := self._letters.find(letters, at + 1)) >= 0:
            if at in self._edges and (end == "anywhere" or at + len(letters) in ends):
                return True
        return False


def find_identifiers(text: str) -> Iterator[Identifier]:
    for match in _URL.finditer(text):
        yield Identifier("web address", match[0])
    text = _URL.sub(" ", text)
    for match in _EMAIL.finditer(text):
        yield Identifier("email address", match[0])
    text = _EMAIL.sub(" ", text)
    for match in _TOKEN.finditer(text):
        if not match[0].isalpha() and _is_code(match[0], _is_labeled(match)):
            yield Identifier("code or reference number", match[0])


def _is_labeled(token: re.Match[str]) -> bool:
    """Whether a word such as "order" leads up to `token`, through any emphasis or quote marks."""
    text = token.string
    if _CURRENCY.match(text, token.end()):
        return False
    before = _MARKS.sub("", text[max(0, token.start() - _LABEL_CHARACTERS) : token.start()])
    # "The order (88431)" names it, and "the order (1375 items)" doesn't.
    if _BRACKET_END.match(text, token.end()):
        before = _BRACKETS.sub("", before)
    return bool(_LABEL.search(before))


def _long_numbers(token: str) -> list[str]:
    numbers = re.findall(r"\d{3,}", _DATE.sub("", token) if len(token) <= 22 else token)
    return [number for number in numbers if not _YEAR.fullmatch(number)]


def _is_code(token: str, labeled: bool) -> bool:
    if _QUANTITY.fullmatch(token) or _DATE.fullmatch(token):
        return False
    numbers = _long_numbers(token)
    if not re.search("[A-Za-z]", token):
        # A round number is far likelier an amount, even in "order 12000".
        longest = max((len(number) for number in numbers if not number.endswith("00")), default=0)
        return (longest >= 4 and labeled) or (longest >= 7 and len(token) >= 10)
    if token.isupper() and len(token) >= 6 and len(re.findall(r"(?=[A-Z]\d|\d[A-Z])", token)) >= 4:
        return True
    longest = max(map(len, numbers), default=0)
    return (longest >= 4 and token.isupper()) or (longest >= 3 and labeled)


def invented_kind(text: str, source: str, known: KnownText | None = None) -> Kind | None:
    """Return the kind of the first identifier in `text` that `source` doesn't hold, if any."""
    identifiers = list(find_identifiers(text))
    known = known or KnownText(source if identifiers else "")
    for kind, identifier in identifiers:
        bare = _URL_START.sub("", identifier)
        if kind == "code or reference number":
            held = known.holds(bare) or _is_relabeled(bare, known) or _is_sum(bare, text, source)
        else:
            held = known.holds(bare, end="word")
        if not held and not (
            re.search(re.escape(identifier) + _VISIBLE_CUT, text)
            and known.holds(bare, end="anywhere")
        ):
            return kind
    return None


def _is_sum(number: str, text: str, source: str) -> bool:
    """Whether a bare number is called a total, or is what two amounts of the source add up to."""
    if not (number.isdecimal() and len(number) <= 18):
        return False
    if re.search(f"{_SUM_BEFORE}{number}|{number}{_SUM_AFTER}", text, re.IGNORECASE):
        return True
    total = int(number)
    # A much smaller part would excuse a reference number that is wrong in its last digits.
    amounts = {int(one.replace(",", "")) for one in _AMOUNT.findall(source)}
    parts = {amount for amount in amounts if amount * 50 >= total}
    return any(total - part in parts for part in parts)


def _is_relabeled(code: str, known: KnownText) -> bool:
    """Whether each number of `code` is known, with its suffix: "order 48213" as "ORD-48213"."""
    parts = _NEXT_NUMBER.split(_DATE.sub("", code) if len(code) <= 22 else code)
    numbers = [_ADDED_WORDS.sub("", part) for part in parts if _long_numbers(part)]
    return bool(numbers) and all(map(known.holds, numbers))
