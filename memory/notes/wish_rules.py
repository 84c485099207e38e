"""Finding standing wishes in English, and which of them still hold. Pure functions."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple, Protocol, TypeVar

from memory.notes.own_words import own_words
from memory.recall.terms import word_terms
from memory.text.sentences import split_sentences

_LONGEST_CHARACTERS = 400
_MOST_A_MESSAGE = 12
#: "Forget that" is about a wish only if the wish is this fresh.
_FRESH_TURNS = 1


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("'", "['’]?"), re.IGNORECASE)


_LANGUAGES = (
    "arabic|bengali|chinese|czech|danish|dutch|english|finnish|french|german|greek|hebrew|hindi"
    "|hungarian|indonesian|italian|japanese|korean|mandarin|norwegian|persian|polish|portuguese"
    "|romanian|russian|spanish|swahili|swedish|thai|turkish|ukrainian|vietnamese"
)
_HENCEFORTH = (
    r"from (?:now|here|this point) on(?:wards?)?|going forward|moving forward|henceforth"
    r"|in future|\Ain the future|until I say|at all times|no matter what|whatever I \w+"
    r"|(?:for the rest of|throughout|for) (?:this|the|our) (?:whole )?(?:chat|conversation|session)"
)
_REPLIES = r"(?:answers?|repl(?:y|ies)|responses?|messages?|explanations?|outputs?|questions?)"
_ORDER = (
    r"(?:use|write|answer|reply|respond|speak|talk|keep|give|show|add|include|put|start|begin|end"
    r"|call|address|refer|translate|format|explain|be|avoid|skip|say|mention|suggest|recommend|ask"
    r"|tell|send|make|list|cite|provide|return|output|print|wrap|indent|prefer|assume|treat|act"
    r"|correct|fix|check|convert|turn|label|sign|spell|stick|limit|omit|leave|apologi[sz]e|remind"
    r"|repeat|round|number|comment|summari[sz]e|capitali[sz]e|abbreviate|change|touch|offer)\b"
)
# "Never mind", "Always happy to help" and "Never been there" ask for nothing.
_NO_ORDER = (
    r"(?!(?:\w+(?:[^e\W]ed|ing)(?<!bring)|mind|an?|the|my|in|on|at|to|too|so|as|is|was|has|had"
    r"|have (?!an? )\w+|been|seen|heard|thought|knew|known|got|gets|did|done|felt|met|went|saw|made"
    r"|said|again|before|here|there|good|great|nice|happy|glad|fun|cool|awesome|down|up|easy|ready"
    r"|better|gonna"
    r"|give up|say never|stop|quit|lose|let go|will|would|could|works|helps|makes|love)\b)"
)
_OPENER = _pattern(
    r"(?:\W|(?:please|pls|and|also|but|so|oh|ok|okay|actually|now|just|btw|by the way|hey|hi|thanks"
    r"|great|yes|no(?=,)|then|one more thing|remember(?: to)?|make sure(?: that)?(?: to| you)"
    r"|be sure to|try to|(?:can|could|would|will) you|you (?:should|must|need to|have to|are to)"
    r"|I(?: want| need| would like|'d like| would prefer|'d prefer| prefer|'d rather)"
    r"(?: that| it if)? you(?: to)?)\b|[\w ]{1,30}: )*"
)
_WISH = _pattern(
    rf"(?:always|never(?: ever)?|(?:don't|do not) ever) {_NO_ORDER}\w+"
    rf"|(?:don't|do not|not) (?!be\b|ask me|tell me|give up){_ORDER}"
    r"(?!.*\b(?:yet|here|that one)\b)(?! (?:it|that|this)\b)"
    rf"|(?:stop|quit|avoid) (?!worrying)\w+ing\b|no more \w+|no \w+(?: \w+)?,? (?:please|ever)\W*\Z"
    rf"|(?:only )?(?:answer|reply|respond|speak|talk|write)(?: to me)?(?: only)?(?: in)?"
    rf" (?:\w+ )?(?:{_LANGUAGES})\b"
    rf"|(?:switch |change )?(?:in|into|to) (?:{_LANGUAGES}) (?:instead|now)\b"
    rf"|(?:switch|change) to (?:{_LANGUAGES})\b|only (?:in )?(?:{_LANGUAGES})\b"
    rf"|(?:call me|address me as|refer to me as) (?!back|at|on|when|later|if|crazy)\w"
    rf"|only {_ORDER}|(?:use|stick to) .*\b(?:only|throughout|everywhere|spelling|units)\b"
    rf"|(?:{_ORDER}|I (?:want|prefer|like|need)|I'd like|no )"
    rf".*\b(?:(?:all|every|each|any)(?: of)?(?: your| my| the)? {_REPLIES}"
    rf"|(?:whenever|every time|each time) (?:I|you)|(?:whatever|everything|anything) I \w+"
    r"|(?:what|(?:each|every) \w+) I (?:send|type|write|paste))\b"
    rf"|(?:keep|make|I (?:prefer|like|want))(?: your| the)?(?: \w+){{0,2}}"
    r" (?:answers|replies|responses|explanations)\b"
    rf"|(?:whenever|every time|each time|when|if|in|for) (?:I|you|\w+ing|all|every|each|any)\b"
    rf"[^,]{{0,120}}, (?:please )?(?:always|never) {_NO_ORDER}\w+"
    rf"|(?:whenever|every time|each time|any time|when(?= I (?:say|send|type|paste))) (?:I|you)\b"
    rf"[^,]{{0,120}}, (?:please |just )?(?:don't )?{_ORDER}"
    rf"|(?:all|every|each)\b.{{0,60}}\b(?:you|your|{_REPLIES})\b.{{0,40}}\b(?:should|must)\b"
)
_LASTING = _pattern(rf"\b(?:{_HENCEFORTH})\b")
_DIRECTED = _pattern(
    rf"(?:only |don't |do not |always |never )?{_ORDER}|(?:no|you(?! know)|your|all|every|each)\b"
    r"|(?:let's|we(?:'ll| will)?) (?:use|speak|write|talk)|I(?: want| prefer| need|'d like) (?!to )"
)
_PERMITS = _pattern(
    r"\b(?:you (?:can|may)|feel free to|it's (?:ok|okay|fine) to|go ahead and)\b"
    r".*\b(?:again|now|after all)\b"
    r"|\b(?:is|are) (?:fine|ok|okay|allowed)\b.*\b(?:again|now|after all)\b"
    r"|\bactually\b.*\b(?:(?:is|are) (?:fine|ok|okay|allowed)|you (?:can|may))\b"
)
_CANCELS = _pattern(
    r"\A(?:.*, |you can )?(?:forget|ignore|disregard|drop|cancel|scrap|scratch|never ?mind|lift"
    r"|let's drop|I take back|withdraw|remove my)\b"
    r"(?:.*\b(?:rules?|instructions?|requests?|wish|what I (?:said|asked|told))\b"
    r"| (?:that|it)\W*\Z)|\A(?:forget|never ?mind) (?:about|the)\b|\Astop (?:doing )?that\b"
    r"|\byou (?:can stop|(?:don't|do not) (?:have|need) to|no longer)\b|\bchanged my mind\b"
    rf"|\bno need to\b.*\bany ?more\b|\bI no longer (?:want|need)\b|\bback to (?:{_LANGUAGES})\b"
)
_LEANS = _pattern(r"\A(?:\S+ ){1,3}(?:that|this|it|them|so)(?: again| way)?\W*\Z")
_FORBIDS = _pattern(r"\b(?:never|don't|not|no|stop|quit|avoid|without)\b")
_STOPS = _pattern(r"\b(?:stop|quit|no more|any ?more)\b")
_NAMES_A_RULE = _pattern(r"\b(?:rules?|instructions?|wish)\b")
_ALL_RULES = _pattern(r"\b(?:all|every)\b|\b(?:rules|instructions)\b")
_SEVERAL = _pattern(r"\w,? (?:and|or) \w")
_SLOTS = {
    "language": _pattern(
        rf"\b(?:(?:answer|repl|respon|speak|talk|writ|translat)\w*(?: \w+){{0,6}}"
        r"|(?:back|switch|change) to|into)"
        rf" (?<!british )(?<!american )(?<!plain )(?<!simple )(?:{_LANGUAGES})\b"
    ),
    "name": _pattern(r"\b(?:call(?:ing)? me|address me as|refer to me as)\b"),
}
_FOR_A_MOMENT = _pattern(r"\b(?:for now|this time|this once|for this one)\b")
#: Words that any wish or withdrawal may have, whatever its subject.
_GENERIC = {
    term.key
    for term in word_terms(
        "always never ever don dont doesn use answer reply response respond write stop quit avoid"
        " now going forward future rule said instruction request wish asked told forget ignore"
        " disregard drop cancel scrap scratch mind lift withdraw take back fine ok okay allowed"
        " feel free go ahead longer more anymore need changed earlier previous last chat rest all"
        " conversation give add include put start please also just actually again after may must"
        " make sure want like let only every each oh"
    )
}


Kind = Literal["wish", "withdrawal"]


class Found(NamedTuple):
    kind: Kind
    text: str
    #: A later wish on the same topic replaces it.
    topic: str


def find_wishes(message: str) -> list[Found]:
    """Return the sentences in which the person makes a wish, or takes one back."""
    found: list[Found] = []
    before = ""
    for sentence in split_sentences(own_words(message)):
        if kind := _kind(sentence):
            if kind == "wish" and before and _LEANS.search(sentence):
                # "Always do that" means nothing alone.
                sentence = f"{before} {sentence}"
                found = [one for one in found if one.text != before]
            found.append(Found(kind, sentence, _topic(sentence)))
        before = sentence if len(sentence) <= _LONGEST_CHARACTERS else ""
    return list(dict.fromkeys(found))[:_MOST_A_MESSAGE]


def _kind(sentence: str) -> Kind | None:
    if len(sentence) > _LONGEST_CHARACTERS or _FOR_A_MOMENT.search(sentence):
        return None
    bare = _unopened(sentence)
    if _PERMITS.search(sentence) or _CANCELS.search(bare):
        return "withdrawal"
    return "wish" if _WISH.match(bare) or _is_lasting_order(sentence) else None


def _unopened(sentence: str) -> str:
    return _OPENER.sub("", sentence, count=1)


def _is_lasting_order(sentence: str) -> bool:
    rest, lasting = _LASTING.subn(",", sentence)
    clauses = map(_unopened, rest.split(",") if lasting else [])
    return any(_DIRECTED.match(clause) or _WISH.match(clause) for clause in clauses)


def _subject(sentence: str) -> set[int]:
    return {term.key for term in word_terms(sentence)} - _GENERIC


def _topic(sentence: str) -> str:
    slots = [name for name, pattern in _SLOTS.items() if pattern.search(sentence)]
    if slots and not _SEVERAL.search(sentence):
        return slots[0]
    words = " ".join(map(str, sorted(_subject(sentence)))) or sentence
    return hashlib.sha256(words.encode()).hexdigest()[:32]


class Said(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def topic(self) -> str: ...
    @property
    def turn_number(self) -> int | None: ...


_S = TypeVar("_S", bound=Said)


def still_standing(said: Sequence[_S]) -> list[_S]:
    """Given wishes and withdrawals in the order said, return those that a model must be told.

    A withdrawal is among them only if it takes back one part of a wish that has several.
    """
    subject_of = cache(_subject)
    standing: list[_S] = []
    for later in said:
        if later.kind == "wish":
            standing = [one for one in standing if one.topic != later.topic]
        takes_back = later.kind == "withdrawal" or _STOPS.search(later.text)
        touched = _taken_back(standing, later, subject_of) if takes_back else []
        partly = [one for one in touched if _SEVERAL.search(one.text) and subject_of(later.text)]
        standing = [one for one in standing if one not in touched or one in partly]
        if later.text and (later.kind == "wish" or partly):
            standing.append(later)
    return standing


def _taken_back(
    standing: Sequence[_S], later: _S, subject_of: Callable[[str], set[int]]
) -> list[_S]:
    wishes = [one for one in standing if one.kind == "wish"]
    if _PERMITS.search(later.text) and not _CANCELS.search(later.text):
        # "The tests are fine now" doesn't undo "Always write tests".
        wishes = [one for one in wishes if _FORBIDS.search(one.text) or one.topic in _SLOTS]
    elif later.kind == "wish":
        wishes = [one for one in wishes if not _FORBIDS.search(one.text)]
    if subject := subject_of(later.text):
        return [
            one
            for one in wishes
            if one.topic == later.topic or _akin(subject, subject_of(one.text))
        ]
    if _NAMES_A_RULE.search(later.text):
        return wishes if _ALL_RULES.search(later.text) else wishes[-1:]
    since = (later.turn_number or 0) - _FRESH_TURNS
    return [one for one in wishes[-1:] if (one.turn_number or 0) >= since]


def _akin(one: set[int], other: set[int]) -> bool:
    shared = len(one & other)
    return shared > 0 and 2 * shared >= min(len(one), len(other))
