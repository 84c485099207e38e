"""What a summary must not be. Each check errs toward accepting: a false alarm recurs for good."""

import re
from collections import Counter

from memory.provider.reasoning import is_only_reasoning
from memory.summarizers import instructions
from memory.text.identifiers import invented_kind, squash
from memory.text.tokens import count_tokens
from memory.text.words import runs
from memory.values import Sources, TurnRecord

MAX_SUMMARY_TOKENS = 4_000
# Saying who said what, and when, takes this much even when the turns are a word each.
_FRAMING_TOKENS = 300
_ECHO_WORDS = 12
_LOOP = re.compile(r"(.{1,400}?)\1{4,}")
_LOOP_CHARACTERS = 40

DECLINED = "The model declined to write the summary."
# A summary is in the third person, so one that opens like this is the model speaking for itself.
_DECLINES = re.compile(
    r"\W*(?:(?:(?:I['’]m|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|unfortunately"
    r"|as an? (?:AI|language model)[^.]{0,40}?)\W+(?:but )?)?"
    r"(?:I (?:can['’]?t|cannot|can not|won['’]t|will not|must decline)"
    r"|I(?:['’]m| am) (?:unable|not able) to)\b"
    r"|\W*(?:lo siento|desculpe|sinto muito|(?:je suis )?désolée?|es tut mir leid|mi dispiace)\W+"
    r"(?:pero |mas |mais |aber |ma )?(?:no puedo|não posso|je ne peux|ich kann|non posso)"
    r"|\W*(?:很|非常)?(?:抱歉|对不起)\W*我(?:无法|不能)",
    re.IGNORECASE,
)


class BadSummary(Exception):
    """The answer must not be stored. The message gives the cause and no conversation text."""


def check_summary(text: str, sources: Sources) -> None:
    """Raise BadSummary unless `text` may be stored as the summary of `sources`."""
    source = "\n".join(each.text for each in sources)
    if not squash(text):
        raise BadSummary("The summary is empty.")
    if is_only_reasoning(text):
        raise BadSummary("The answer is reasoning that never ends, with no summary after it.")
    if _DECLINES.match(text) and squash(text[:_LOOP_CHARACTERS]) not in squash(source):
        raise BadSummary(DECLINED)
    _check_length(text, source)
    if _echoes_instructions(text, source):
        raise BadSummary("The summary repeats the summarizer's instructions.")
    if _loops(text, source, _most_alike(sources)):
        raise BadSummary("The summary says one phrase over and over.")
    if kind := invented_kind(text, source):
        raise BadSummary(f"The summary has an invented {kind}: it is in none of its sources.")


def _check_length(text: str, source: str) -> None:
    tokens = count_tokens(text)
    if tokens <= _FRAMING_TOKENS:
        return
    limit = min(count_tokens(source) * 3 // 2 + _FRAMING_TOKENS, MAX_SUMMARY_TOKENS)
    if tokens > limit:
        raise BadSummary(
            f"The summary is too long: {tokens:,} tokens, where its sources allow {limit:,}."
        )


def _phrases(text: str) -> set[str]:
    words = [run[0] for run in runs(text.casefold())]
    return {"".join(words[at : at + _ECHO_WORDS]) for at in range(len(words) - _ECHO_WORDS + 1)}


def _echoes_instructions(text: str, source: str) -> bool:
    echoed = _phrases(text) & _phrases(instructions.everything())
    # A chat may be about these very instructions.
    known = squash(source) if echoed else ""
    return any(phrase not in known for phrase in echoed)


def _most_alike(sources: Sources) -> int:
    """How often the very same thing is said in the sources."""
    texts: list[str] = []
    for source in sources:
        if isinstance(source, TurnRecord):
            texts += [message.content for message in source.messages]
        else:
            texts.append(source.text)
    return max(Counter(texts).values(), default=0)


def _loops(text: str, source: str, honest_repeats: int) -> bool:
    letters = squash(text)
    runs = [
        run
        for run in _LOOP.finditer(letters)
        if len(run[0]) >= min(_LOOP_CHARACTERS, len(letters))
        and len(run[0]) // len(run[1]) > honest_repeats
    ]
    known = squash(source) if runs else ""
    return any(run[1] * 3 not in known for run in runs)
