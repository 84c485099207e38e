"""Finding the strings that are useless unless exact: addresses, codes and reference numbers.

Dates, amounts and counts are left alone, since an honest writer rewords and adds them up.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["web address", "email address", "code or reference number"]

_URL = re.compile(
    r"(?:https?://|(?<![\w.])www\.|(?<![\w.@-])[a-z0-9.-]{1,80}\.(?:com|org|net|io)/)"
    r"[\w.:/?#@%&=+~-]*[\w/]",
    re.ASCII | re.IGNORECASE,
)
_URL_START = re.compile(r"\A(?:https?://)?(?:www\.)?", re.IGNORECASE)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z]{2,63})+", re.A | re.I)
_TOKEN = re.compile(r"(?<![0-9][.,])(?<![A-Za-z0-9])[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_DATE = re.compile(r"(?:19|20)\d\d(?:[01]\d[0-3]\d|-[01]\d-[0-3]\d)(?:T\d+Z?)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_QUANTITY = re.compile(r"[\d-]+(?:[xX]\d+)?[A-Za-z-]+|(?:USD|EUR|GBP|JPY|CNY|RMB|BRL|INR|CHF)\d+")
_THINGS = (
    "order|invoice|ticket|booking|reservation|confirmation|tracking|reference|account|code|pin|id"
    "|pedido|factura|fatura|código|commande|facture|bestellung|rechnung"
)
_LABEL = re.compile(
    rf"(?:\b(?:{_THINGS})(?: (?:number|no\.|id|número))?(?: is| was|:)? "
    r"|#|[单單编編]号[是为:：]? ?)\Z",
    re.IGNORECASE,
)
_LABEL_CHARACTERS = 30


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


def find_identifiers(text: str) -> Iterator[Identifier]:
    for match in _URL.finditer(text):
        yield Identifier("web address", match[0])
    text = _URL.sub(" ", text)
    for match in _EMAIL.finditer(text):
        yield Identifier("email address", match[0])
    text = _EMAIL.sub(" ", text)
    for match in _TOKEN.finditer(text):
        before = text[max(0, match.start() - _LABEL_CHARACTERS) : match.start()]
        if not match[0].isalpha() and _is_code(match[0], before):
            yield Identifier("code or reference number", match[0])


def _long_numbers(token: str) -> list[str]:
    numbers = re.findall(r"\d{3,}", _DATE.sub("", token) if len(token) <= 22 else token)
    return [number for number in numbers if not _YEAR.fullmatch(number)]


def _is_code(token: str, before: str) -> bool:
    if _QUANTITY.fullmatch(token) or _DATE.fullmatch(token):
        return False
    numbers = _long_numbers(token)
    if not re.search("[A-Za-z]", token):
        # A round number is far likelier an amount, even in "order 12000".
        longest = max((len(number) for number in numbers if not number.endswith("00")), default=0)
        return (longest >= 4 and bool(_LABEL.search(before))) or (longest >= 7 and len(token) >= 10)
    if token.isupper() and len(token) >= 6 and len(re.findall(r"(?=[A-Z]\d|\d[A-Z])", token)) >= 4:
        return True
    longest = max(map(len, numbers), default=0)
    return (longest >= 4 and token.isupper()) or (longest >= 3 and bool(_LABEL.search(before)))


def invented_kind(text: str, source: str) -> Kind | None:
    """Return the kind of the first identifier in `text` that `source` doesn't hold, if any."""
    identifiers = list(find_identifiers(text))
    known = squash(source) if identifiers else ""
    for kind, identifier in identifiers:
        if squash(_URL_START.sub("", identifier)) in known:
            continue
        # "Order 48213" may come back as "ORD-48213": the number is what identifies it.
        numbers = _long_numbers(identifier) if kind == "code or reference number" else []
        if not numbers or any(number not in known for number in numbers):
            return kind
    return None
