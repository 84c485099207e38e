"""Notes that rules can find, with no model: a sentence of the turn, and what it is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.text import cues
from memory.text.identifiers import find_identifiers
from memory.text.sentences import MAX_SENTENCE_CHARACTERS, split_sentences
from memory.values import NoteDraft, Role, TurnRecord

_SENTENCES_A_MESSAGE = 6
_SECRET_WORDS = 4

_VERB = (
    r"(?:(?:has|have|had|was|were|is|are|got|been|just) )*"
    r"(?:moved|changed|rescheduled|postponed|updated|pushed|increased|reduced|extended|set)"
    r"(?: from [^.]{1,30}?)? to|is|are|will be|é|es|son|ist|est|mudou para|cambió a"
)
_STATEMENTS = (
    re.compile(
        r"\b(?:changed|moved|updated|raised|lowered|increased|reduced|extended|rescheduled|set"
        r"|postponed|pushed|switched|corrected)"
        r" (?P<topic>(?:the|my|our) [^,.;]{2,40}?|it|that|this|them)"
        r"(?: back| forward| up| down)?(?: from [^.]{1,30}?)? to (?P<value>.+)",
        re.IGNORECASE,
    ),
    re.compile(rf"(?P<topic>[^,;:!?]{{2,80}}?) (?:{_VERB}) (?P<value>.+)", re.IGNORECASE),
    re.compile(r"\A(?P<topic>[^,;:!?]{2,40})(?::| =) (?P<value>[^ ]*\d.{0,30})\Z"),
    re.compile(r"(?P<topic>[^，,：]{2,20}?)(?:改为|改成|改到|是)(?P<value>.+)"),
)
# A value that opens with a figure, a day or a name, as opposed to an opinion.
_EXACT_VALUE = re.compile(
    r"(?:(?:now|still|actually|on|at|in|due|for|by|about|only|the|next|set|scheduled|agora|ahora"
    r"|jetzt|maintenant) ){0,4}[\"'`*(#$€£¥]*(?:[\w.+-]*[\d@]|[A-ZÀ-Þ]\w)"
)
_SECRET = re.compile(r"\b(?:password|passphrase|passcode|code|codeword|username|pin)\Z", re.I)
_LEAD_IN = re.compile(
    r"\A.*\b(?:that|and|but|so|remember|note|think|way|btw|fyi|actually|now|okay|ok|oh|also)"
    r" (?=(?:the|my|our|your)\b)",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"\b(?:for|as|on) (?P<topic>(?:the|my|our) \w+(?: \w+)??)(?: instead)?(?:[.,:;!]|\Z)"
)
_STANDING_FACT = re.compile(
    r"\bI(?:['’]m| am) allergic\b|\A(?:please )?(?:remember|don['’]t forget)(?: that|:) ", re.I
)
_UNDECIDED = re.compile(
    r"\b(?:(?:still )?(?:need|have) to (?:decide|choose|find out|confirm)"
    r"|(?:haven['’]t|have not|not yet) (?:decided|chosen)|open question(?: is)?:?)"
    r"(?: on| about)? (?P<topic>[^,;.]+?)(?: yet)?(?:[,;.]|\Z)",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"localhost|127\.0\.0\.1|example\.|your[\w-]*\.", re.IGNORECASE)
_SUPPOSED = re.compile(r"\b(?:if|suppose|for example|for instance|e\.g\.)", re.IGNORECASE)
_JOINT = re.compile(r"((?:,? (?:and|but|while|y|e|und|et)|[,;]) (?!not |instead |rather )|[，；])")
_SECOND_SUBJECT = re.compile(r" and (?:the|my|our)(?: \S+){3}")
# A clause that opens so can't be read alone, and one that sets the scene holds for the next too.
_REFERS_BACK = re.compile(r"(?:it|its|he|his|she|her|they|their|that|this|su|seu|sua)\b|[他她它]")
_SETS_THE_SCENE = re.compile(r"(?:for|at|in|on)\b[^,]*, ", re.IGNORECASE)


def draft_notes(turns: Sequence[TurnRecord]) -> list[NoteDraft]:
    """Return the user's exact values, decisions and open questions, and anyone's identifiers."""
    notes: list[NoteDraft] = []
    for turn in turns:
        for message in turn.messages:
            found = [
                facts
                for sentence in split_sentences(message.content)
                for excerpt in _excerpts(sentence)
                if (facts := _draft_each_fact(excerpt, message.role, turn.number))
            ]
            found.sort(key=lambda facts: all(note.kind != "identifier" for note in facts))
            notes += [note for facts in found[:_SENTENCES_A_MESSAGE] for note in facts]
    return notes


def _excerpts(sentence: str) -> Iterator[str]:
    """Yield a sentence whole or, if it is too long for a note, the words around an identifier."""
    if len(sentence) <= MAX_SENTENCE_CHARACTERS:
        yield sentence
    elif identifier := next(find_identifiers(sentence), None):
        before, _, after = sentence.partition(identifier.text)
        lead = before if len(before) <= 80 else before[-80:].split(" ", 1)[-1]
        tail = after if len(after) <= 40 else after[:40].rsplit(" ", 1)[0]
        yield lead + identifier.text + tail


def _draft_each_fact(sentence: str, role: Role, turn_number: int) -> list[NoteDraft]:
    """Return a note for each fact of `sentence`, so that replacing one leaves the others."""
    whole = _draft(sentence, role, turn_number)
    stated = not cues.is_question(sentence) and not _SUPPOSED.search(sentence)
    clauses = _clauses(sentence) if stated else [sentence]
    if len(clauses) == 1:
        return [whole] if whole else []

    drafts = [_draft(clause, "user", turn_number) for clause in clauses]
    if (
        _SETS_THE_SCENE.match(sentence)
        or any(_REFERS_BACK.match(clause) for clause in clauses[1:])
        or any(draft and draft.kind == "identifier" and not draft.topic for draft in drafts)
        or any(draft and any(find_identifiers(draft.topic)) for draft in drafts)
    ):
        # The clauses need each other. With no topic, nothing replaces the sentence.
        return [replace(whole, topic="")] if whole else []
    if role == "assistant":
        return [note for clause in clauses if (note := _draft(clause, role, turn_number))]
    return [
        draft or NoteDraft("value", "", clause.replace("**", ""), clause, turn_number)
        for clause, draft in zip(clauses, drafts, strict=True)
    ]


def _clauses(sentence: str) -> list[str]:
    """Cut `sentence` wherever one fact ends and another statement begins."""
    first, *rest = _JOINT.split(sentence)
    clauses = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        if _draft(clauses[-1], "user", 0) and (
            _draft(piece, "user", 0) or _SECOND_SUBJECT.search(joint + piece)
        ):
            clauses.append(piece)
        else:
            clauses[-1] += joint + piece
    return clauses


def _draft(sentence: str, role: Role, turn_number: int) -> NoteDraft | None:
    text = sentence.replace("**", "")
    identified = any(find_identifiers(text))
    if role == "assistant" and (
        not identified or _SUPPOSED.search(text) or _PLACEHOLDER.search(text)
    ):
        return None
    if undecided := _UNDECIDED.search(text):
        return NoteDraft("question", undecided["topic"], text, sentence, turn_number)

    stated = not cues.is_question(text) and not _SUPPOSED.search(text)
    topic = _topic_of_value(text) if stated else None
    if identified:
        return NoteDraft("identifier", topic or "", text, sentence, turn_number)
    if stated and cues.DECISION.search(text):
        choice = _CHOICE.search(text)
        topic = choice["topic"] if choice else topic
        return NoteDraft("decision", topic or "", text, sentence, turn_number)
    if topic is not None or (stated and _STANDING_FACT.search(text)):
        return NoteDraft("value", topic or "", text, sentence, turn_number)
    return None


def _topic_of_value(sentence: str) -> str | None:
    """Return what `sentence` gives an exact value to: "" if it only says "it", None if nothing."""
    for pattern in _STATEMENTS:
        for statement in pattern.finditer(sentence):
            subject = statement["topic"].strip()
            value = statement["value"]
            is_secret = _SECRET.search(subject) and len(value.split()) <= _SECRET_WORDS
            if not (_EXACT_VALUE.match(value) or is_secret):
                continue
            subject = _LEAD_IN.sub("", subject)
            if cues.content_words(subject):
                return subject
            if cues.CHANGE.search(sentence):
                return ""
    return None
