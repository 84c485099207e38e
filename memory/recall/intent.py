"""Telling a question from a courtesy, and from a follow-up that leans on the turn before."""

import re
from enum import Enum, auto

from memory.recall.words import spoken_words, word_terms

_COURTESIES = """
    thanks thank thx ty cheers appreciate much lot very really many ok okay k yes yeah yep nope sure
    great good nice cool perfect awesome excellent fine right alright got understood see makes sense
    sounds works helpful help all just oh ah wow lol haha hi hello hey morning afternoon evening
    night bye goodbye later please sorry welcome
    gracias muchas muchísimas mil vale sí hola adiós buenos buenas días tardes noches perfecto
    genial bien muy entendido obrigado obrigada muito valeu olá merci beaucoup oui bonjour salut
    parfait accord danke vielen dank schön sehr ja nein hallo super grazie mille ciao bedankt je wel
    tack takk tak kiitos dziękuję dzięki bardzo děkuji köszönöm mulțumesc teşekkürler teşekkür
    ederim terima kasih cảm ơn salamat asante ευχαριστώ спасибо большое привет да хорошо дякую
    شكرا جزيلا ممنون תודה רבה धन्यवाद शुक्रिया ধন্যবাদ
"""
_UNSPACED_COURTESIES = re.compile(
    "谢谢|謝謝|多谢|多謝|感谢|感謝|非常|你好|您好|好的|明白|再见|太好了|どうも|ありがとう|ございま(?:す|した)"
    "|こんにちは|はい|감사합니다|고맙습니다|고마워요?|안녕하세요|ขอบคุณ|ครับ|ค่ะ"
)
_GREETINGS = re.compile(
    r"\b(how are you( doing)?|how['’]?s it going|c[oó]mo est[aá]s|qu[eé] tal)( today| hoy)?\W*$",
    re.IGNORECASE,
)
_POINTERS = """
    first second third fourth fifth last next previous other another former latter one same more
    else again tell explain elaborate continue go say mean option 1 2 3 4 5
    primero primera segundo segunda tercero tercera último última otro otra más
"""
_REQUESTS = """
    please kindly quickly tell told say said mention remind remember recall repeat check know again
    earlier exactly forgot puedes podrías decirme dime dije recuerdas recuérdame otra vez favor
"""
_ASKS = re.compile(
    r"[?？]|\A\W*(who|where|when|which|why|(what|how) (do|did|is|was)"
    r"|d[oó]nde|cu[aá]ndo|cuál|quién)\b",
    re.IGNORECASE,
)
_UNSPACED_POINTERS = re.compile("第[一二三四五]个?|另一个|最后一个|那个|这个|继续")
_PRONOUNS = {"it", "that", "those", "they", "them", "he", "she", "eso", "ella"}
_OPENERS = re.compile(r"\W*(and|what about|how about|y|et|und)\b", re.IGNORECASE)
_FOLLOW_UP_TERMS = 3
_LOOKING_BACK = re.compile(
    r"\b(my|our|we|did|remind|remember|earlier|again|I (said|told|mentioned)"
    r"|mi|mis|recuerdas?|otra vez)\b|我的|我们|记得",
    re.IGNORECASE,
)

_COURTESY_KEYS = {term.key for term in word_terms(_COURTESIES)}
_POINTER_KEYS = {term.key for term in word_terms(_POINTERS)}
#: Words that ask for something without saying what: "Please tell me again".
REQUEST_KEYS = [term.key for term in word_terms(_REQUESTS)]


class Intent(Enum):
    #: "Thanks!"
    COURTESY = auto()
    #: "And the second one?" names no subject at all.
    POINTER = auto()
    #: "How much did it cost?" names a part of its subject.
    FOLLOW_UP = auto()
    QUESTION = auto()


def looks_back(message: str) -> bool:
    """Whether the message is worded as one about the person or the conversation."""
    return bool(_LOOKING_BACK.search(message))


def intent_of(message: str) -> Intent:
    message = _GREETINGS.sub("hello", message)
    bare = _UNSPACED_POINTERS.sub(" ", _UNSPACED_COURTESIES.sub(" ", message))
    keys = {term.key for term in word_terms(bare)}
    words = spoken_words(message)
    if subject := keys - _COURTESY_KEYS - _POINTER_KEYS:
        leans = _OPENERS.match(message) or _PRONOUNS.intersection(words)
        return Intent.FOLLOW_UP if leans and len(subject) <= _FOLLOW_UP_TERMS else Intent.QUESTION
    polite = keys & _COURTESY_KEYS or _UNSPACED_COURTESIES.search(message)
    points = keys & _POINTER_KEYS or _UNSPACED_POINTERS.search(message)
    if not _ASKS.search(message):
        return Intent.POINTER if points and not polite else Intent.COURTESY
    # "Where do I work?" is made of the same words as "That works", and is no courtesy.
    return Intent.QUESTION if polite and not points else Intent.POINTER
