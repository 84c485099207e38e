"""What the words of a sentence show about its worth. The word lists are mostly English."""

import re

from memory.text.words import all_words

_FUNCTION_WORDS = """
a about after again all also am an and any are aren as at be because been before being both but by
can could d did didn do does doesn doing don done each even ever every for from get gets getting go
going gonna got had has have haven having he her here him his how i if in into is isn it its just
let like ll m made make makes making may me might more most much must my myself no not now of off on
one only or other our out over own re s same she should so some still such t than that the their
them then there these they this those through to too up us ve very was wasn way we were what when
where which while who why will with would yet you your
al como con da de del do e el em en es é la las los meu mi minha na o os para por que se um uma un
una y das der die ein eine ich ist mein und est et je le les mon une
"""
_SMALL_TALK = """
absolutely actually agree always amazing anything appreciate awesome beautiful best better bye
certainly congrats congratulations cool definitely ensure especially everything excited exciting
fantastic feel feeling feels fun glad good gotcha gracias grateful great haha happy hear hello help
helpful helps hey hi hmm hola hope important incredible inspiring keep kinda know look looking looks
lot lots lovely maybe mean means nice noted obrigada obrigado oh ok okay olá please pretty proud
really right see something sorry sounds special stuff super sure sweet thank thankful thanks thing
things think totally truly try trying understood want welcome well wonderful wondering wow yeah yep
yes yup 你好 谢谢 好的
"""
EMPTY_WORDS = frozenset((_FUNCTION_WORDS + _SMALL_TALK).split())

DAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|(?-i:May)|june"
    r"|july|august|september|october|november|december)\b",
    re.IGNORECASE,
)
EVENT_TIME = re.compile(
    r"\b(?:yesterday|tomorrow|tonight|recently|ago|(?:last|next|this) (?:night|week|weekend|month"
    r"|year|spring|summer|autumn|fall|winter))\b",
    re.IGNORECASE,
)
CHANGE = re.compile(
    r"\b(?:(?:moved|changed|switched|rescheduled|postponed|updated|corrected|raised|lowered"
    r"|increased|reduced|extended|pushed)(?: \S+){0,4} to|cancell?ed|no longer|(?:is|are) now"
    r"|correction|mudou|cambió|set (?:it|that) to|ahora es|es ahora|agora é|é agora|ist jetzt"
    r"|est maintenant)\b|改为|改成|改到|(?<=\w\w)[现現]在是",
    re.IGNORECASE,
)
DECISION = re.compile(
    r"\b(?:(?:I|we)(?:['’]ve| have| just| finally)* (?:decided|chose|chosen|agreed|settled on)"
    r"|(?:let['’]s|(?:I|we)(?:['’]ll| will)) (?:go with|stick with|use)|decidi|decidí|decidimos)\b"
    r"|决定",
    re.IGNORECASE,
)
ABOUT_SELF = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Ee]u|[Mm]eu|[Mm]inha|[Yy]o|[Mm]i|[Ii]ch)\b|我")
PERSONAL_FACT = re.compile(
    r"\b(?:my name|call me|allergic|remember that|I(?: \w+)? (?:live|work|prefer|never|always|have"
    r" an?|own|hate)|I(?:['’]m| am) (?:an?|from)|my favou?rite|(?:I|we)(?:['’]ve| have| just)*"
    r" (?:\w{2,}[^e\W]ed|went|bought|took|met|won|lost|ran|began|got an?|found|saw|wrote|built))\b",
    re.IGNORECASE,
)


def content_words(text: str) -> list[str]:
    """Return the words that carry meaning, in order and in lower case."""
    return [word for word in all_words(text) if word not in EMPTY_WORDS]


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')*").endswith(("?", "？", "؟"))
