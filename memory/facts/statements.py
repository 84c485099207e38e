"""The clauses in which a person speaks for themselves, in earnest. A fact is one of these."""

from collections.abc import Iterator
from typing import NamedTuple

from memory.facts.topics import topic_of
from memory.facts.wordings import cue
from memory.notes.own_words import own_words
from memory.text.cues import is_question
from memory.text.quotes import one_line
from memory.text.sentences import split_sentences

MOST_CHARACTERS = 300
#: Only in a message this short may a clause be about the person without naming them.
_SHORT_MESSAGE = 600
_LEAD_IN_CHARACTERS = 160
_SENTENCE_MARKS = " ,:.!?。！：，"


class Statement(NamedTuple):
    text: str
    sentence: str
    #: The person said "Remember that".
    requested: bool
    #: What a model reads to judge it: a short message whole, or else the words up to its end.
    passage: str = ""
    #: Words lead up to it that may make it somebody else's.
    is_in_doubt: bool = False


def statements_in(message: str) -> Iterator[Statement]:
    own = own_words(message)
    if shown := cue("shown_text").search(own):
        own = own[: shown.end()]
    for sentence in split_sentences(own):
        if len(sentence) > MOST_CHARACTERS or cue("forget").search(sentence):
            continue
        if request := _request_in(sentence):
            clauses = (one.strip(_SENTENCE_MARKS) for one in cue("clause_end").split(request))
            yield from (Statement(one, sentence, requested=True) for one in clauses if len(one) > 1)
        elif is_make_believe(sentence) or cue("hands_over").search(sentence):
            return
        else:
            for clause in _in_earnest(sentence):
                if _is_about_them(clause) or (len(message) <= _SHORT_MESSAGE and _may_be(clause)):
                    yield _in_context(clause, sentence, own)


def is_make_believe(message: str) -> bool:
    """Whether it sets up a fiction, in which the next messages may be spoken too."""
    return bool(cue("make_believe").search(message[:1_000]))


def asks_to_forget(message: str) -> str | None:
    """Return the words that follow "Forget", if the message has such a request."""
    if len(message) > MOST_CHARACTERS:
        return None
    found = filter(None, map(cue("forget").search, split_sentences(message)))
    return next((one.string.replace(one[0], "") for one in found), None)


def _in_context(clause: str, sentence: str, own: str) -> Statement:
    lead_in = own[: max(own.find(clause), 0)][-_LEAD_IN_CHARACTERS:]
    passage = one_line(own if len(own) <= _SHORT_MESSAGE else lead_in + clause)
    is_in_doubt = bool(one_line(lead_in).strip(_SENTENCE_MARKS))
    return Statement(clause, sentence, requested=False, passage=passage, is_in_doubt=is_in_doubt)


def _request_in(sentence: str) -> str:
    """Return what is to be remembered. "Remember that trip?" is a question, and no request."""
    request = cue("request").match(sentence)
    if not request or (is_question(sentence) and not cue("question").match(sentence)):
        return ""
    return sentence[request.end() :]


def _in_earnest(sentence: str) -> Iterator[str]:
    for place, part in enumerate(cue("reason").split(sentence)):
        for clause in _clauses(part.rstrip("?") if place else part):
            if cue("not_in_earnest").search(clause):
                return
            if (
                is_question(clause)
                or cue("question").match(clause)
                or cue("passing").search(clause)
            ):
                continue
            yield clause.strip(_SENTENCE_MARKS)


def _is_about_them(clause: str) -> bool:
    return bool(cue("first_person").search(clause) or topic_of(clause))


def _may_be(clause: str) -> bool:
    """Many languages leave out "I", and so does hasty English."""
    return bool(cue("long_enough").search(clause)) and not cue("impersonal").match(clause)


def _clauses(text: str) -> list[str]:
    *clauses, last = cue("clause_end").split(text)
    if is_question(last) and not cue("question").match(last):
        return [*clauses, *last.rsplit(", ", 1)]
    return [*clauses, last]
