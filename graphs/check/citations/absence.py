"""Tells a statement about the world from one that only says what the sources leave out."""

import re

_SOURCES = (
    r"(?:sources?|passages?|documents?|documentation|docs|handbook|manual|files?|pages?|results?"
    r"|search|polic(?:y|ies)|reports?|articles?|texts?|excerpts?|materials?|guides?|contract)"
)
_TELL = (
    r"(?:say|said|mention|stat(?:e|ing)|specif|cover|list|giv|address|describ|explain|discuss"
    r"|indicat|tell|nam(?:e|ing)|document|answer)"
)
_ABSENCE = re.compile(
    r"\b(?:I|we)(?: \w+){0,2} (?:not|cannot|unable to)(?: \w+){0,2} "
    r"(?:find|found|locate|see|confirm|tell|determine|say|know)\b"
    r"|\b(?:I|we) (?:\w+ )?(?:found|find|see|saw|have) no(?:thing|ne)?\b"
    rf"|\b{_SOURCES}\b[^,;]{{0,40}}\b(?:not|never) (?:\w+ly )?{_TELL}"
    rf"|\b{_SOURCES}\b[^,;]{{0,40}}\b(?:(?:is|are) silent|(?:says?|found|returned) no(?:thing)?\b)"
    rf"|\b(?:none of|nothing in|neither(?: of)?|no) (?:\w+ ){{0,2}}{_SOURCES}\b[^,;]{{0,30}}{_TELL}"
    r"|\bno (?:\w+ )?(?:mention|information|details?|guidance) (?:of|on|about|regarding|in)\b"
    r"|\bnot (?:\w+ly )?(?:mentioned|stated|specified)\b"
    rf"|\bnot (?:\w+ly )?(?:{_TELL}\w*|found|clear) (?:in|by|from) (?:\w+ ){{0,3}}{_SOURCES}\b"
    r"|\b(?:nicht|nichts|keine?n?)\b[^,;]{0,60}\b(?:finden|gefunden|erwähnt|angegeben)\b"
    r"|\bkeine (?:Angaben?|Informationen?)\b|\bpas (?:pu )?trouv|\bne (?:mentionne|précise)"
    r"|\bno (?:he encontrado|encontré|pude encontrar|(?:se )?(?:menciona|especifica))"
    r"|[未没]有?(?:找到|提到|提及|说明)|找不到|見つかりません|見当たりません|記載(?:が|は)ありません",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"[;；]|,? \b(?:but|though|although|however|only that|aber|mais|pero)\b|但"
)


def without_absences(sentence: str) -> str:
    """The sentence without its clauses of the kind "I could not find …"."""
    clauses = _CLAUSE_END.split(sentence)
    kept = [clause for clause in clauses if not _ABSENCE.search(clause)]
    return sentence if len(kept) == len(clauses) else ";".join(kept)
