"""Telling what a person says from what they quote or paste. In doubt, it isn't theirs."""

import re

from memory.text import long_messages
from memory.text.fences import code_blocks

#: Stands where something quoted was. Stored text never holds this character.
_GAP = "\0"
#: People type less than this. In a longer message, only the ends are theirs.
_TYPED_CHARACTERS = 2_000

_QUOTED = re.compile(
    r'^[ \t]*>.*$|"""[\s\S]*?"""|<(\w{1,30})>[\s\S]{40,4000}?</\1>'
    # A few words in quotation marks are only mentioned: never say "delve".
    r'|"[^"]{30,4000}"|“[^“”]{30,4000}”|«[^«»]{30,4000}»'
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){30,1000}['’](?!\w)",
    re.MULTILINE,
)
_TEXTS = (
    r"e-?mails?|messages?|texts?|articles?|reviews?|letters?|tickets?|logs?|pages?|notes?|files?"
    r"|doc(?:ument)?s?|readme|posts?|comments?|transcripts?|story|poem|essay|draft|paragraphs?"
    r"|sentences?|prompts?|guide(?:lines)?|policy|contract|memo|manual|output|quote|label|sign"
)
_WORK = r"summari[sz]e|translate|proofread|rewrite|review|check|read|fix|edit|explain|analy[sz]e"
_HANDS_OVER = re.compile(
    # "My boss wrote:", "Translate this:", "Here is the email." and a line break.
    rf"\b(?:wrote|writes|said|says|reads|sent(?: me)?|this|these|following|below|{_WORK}|{_TEXTS})"
    r"\b[^.:\n]{0,40}:(?=\s)"
    rf"|\b(?:(?:this|these|following|here(?: is|['’]s| are)(?: \w+)?)(?: \w+)? (?:{_TEXTS})"
    rf"|(?:{_WORK}|of|about|got|found|is) (?:this|these|the following))\b[^\n]{{0,60}}(?=\n)"
    r"|^(?:(?:from|subject|fwd?): |dear \w|-{3,} ?(?:forwarded|original))",
    re.IGNORECASE | re.MULTILINE,
)
_FOR_THE_ASSISTANT = re.compile(
    r"\b(?:this (?:chat|conversation|thread|session)|from now on|going forward|for you|your \w+"
    r"|(?:my|some|ground|few|these) (?:rules|preferences)|remember|in mind|side note)\b"
    r"|\A\W*note:",
    re.IGNORECASE,
)


def own_words(message: str) -> str:
    """Return the message without its code, its quotations, or what it hands over to be read."""
    pieces, start = [], 0
    for block in code_blocks(message):
        pieces.append(message[start : block.start])
        start = block.end
    text = _GAP.join([*pieces, message[start:]])
    if len(text) > _TYPED_CHARACTERS or long_messages.GAP in text:
        first, *rest = re.split(r"\n\s*\n", text.strip())
        ends = [end for end in (first, *rest[-1:]) if long_messages.GAP not in end]
        text = "\n\n".join(end for end in ends if len(end) <= _TYPED_CHARACTERS)
    text = _QUOTED.sub(_GAP, text)
    for lead_in in _HANDS_OVER.finditer(text):
        line = text[text.rfind("\n", 0, lead_in.start()) + 1 : lead_in.end()]
        # What is fenced or quoted ends by itself. Anything else runs to the end of the message.
        if not (text[lead_in.end() :].lstrip().startswith(_GAP) or _FOR_THE_ASSISTANT.search(line)):
            text = text[: lead_in.end()]
            break
    return text.replace(_GAP, "\n")
