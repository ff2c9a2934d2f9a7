"""Tells when two sentences that share most of their words say opposite things."""

import re

from graphs.check.citations import words
from graphs.check.citations.reading import Sentence
from graphs.check.citations.vocabulary import NEGATIONS, OPPOSITES

_NEGATION = re.compile(
    rf"\b(?:{'|'.join(sorted(NEGATIONS))})\b"
    r"(?! (?:only|just|until|doubt|matter|(?:more|less|fewer|later) than)\b|[.,])"
    r"|不(?![仅但同少断过久到管论])|没有?|未(?!来)|无(?![论线数])|并非",
    re.IGNORECASE,
)
# Japanese negates a word from behind.
_NEGATING_SUFFIX = re.compile(r"(?<![少危])(?<!ば)(?<!なら)(?:ない|なかった)|ません")
_IMPLIED = re.compile(
    r"\b(?:fail|lack|unable|unlikely|den[yi]|refus|reject|avoid|prevent|absen|instead|rather"
    r"|little|few|rare|hardly|free|only|except|stop|yet|non|un(?!i[tv]|der|til)[a-z]{4}"
    r"|i[nm][a-z]{2,20}(?:ble|ive|nt)\b|[a-z]{3,20}less\b)|[不非未無无缺]|禁止|拒|否",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|when|before|until)\b|如果|是否|[?？]", re.IGNORECASE
)
_DISMISSAL = re.compile(
    r"\b(?:no (?:\w+ ){0,2}(?:evidence|proof|sign|indication)s?(?: \w+){0,2}|(?:not |un)true"
    r"|false|a myth) that ([^,;.]+)",
    re.IGNORECASE,
)
_DISTANCE = re.compile(
    r"\b(?:myth|false|claim|belie|rumou?r|alleg|debunk|disprov|refut|wrong|idea|theory|doubt)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:.()。、]|\b(?:but|and|because|while|although)\b")
_CONTRAST = re.compile(r";|, (?:but|while|whereas)\b|,[而但]")
_SIDES = [
    (frozenset(map(words.stem, side)), frozenset(map(words.stem, other)))
    for pair in OPPOSITES
    for side, other in (pair, pair[::-1])
]


def contradiction(claim: Sentence, source: Sentence) -> str:
    """How the claim reverses the source, if it does. Contrasted clauses are taken one by one."""
    others = _clauses(source)
    for clause in _clauses(claim):
        other = max(others, key=lambda one: len(one.terms & clause.terms))
        if len(other.terms & clause.terms) >= 2 and (problem := _reversal(clause, other)):
            return problem
    return ""


def _clauses(sentence: Sentence) -> list[Sentence]:
    return [Sentence(text, sentence.language) for text in _CONTRAST.split(sentence.text)]


def _reversal(claim: Sentence, source: Sentence) -> str:
    if _has_opposite(claim, source):  # "did not rise" agrees with "fell"
        is_plain = not (_negated(claim) or _negated(source))
        return "The passage says the opposite." if is_plain else ""
    if _denies(claim, source) or _dismisses(claim, source):
        return "It denies what the passage states."
    if _denies(source, claim) or _dismisses(source, claim):
        return "The passage denies what it states."
    return ""


def _has_opposite(claim: Sentence, source: Sentence) -> bool:
    return any(
        side & claim.terms and other & source.terms
        for side, other in _SIDES
        if side.isdisjoint(source.terms) and other.isdisjoint(claim.terms)
    )


def _denies(one: Sentence, other: Sentence) -> bool:
    """Whether `one` negates a term that `other` uses with no hint of a negation of its own."""
    hints = {hint.lower() for hint in _IMPLIED.findall(other.text)}
    is_negative = _negated(other) or _DISMISSAL.search(other.text)
    if is_negative or any(hint not in one.text.lower() for hint in hints):
        return False
    return any(term in other.terms and one.sequence.count(term) == 1 for term in _negated(one))


def _dismisses(one: Sentence, other: Sentence) -> bool:
    """Whether `other` plainly states what follows "no evidence that" in `one`."""
    dismissal = _DISMISSAL.search(one.text)
    doubts = (_NEGATION, _IMPLIED, _CONDITION, _DISTANCE)
    if not dismissal or any(doubt.search(other.text) for doubt in doubts):
        return False
    dismissed = set(words.terms(dismissal[1]))
    return len(dismissed) >= 2 and dismissed <= other.terms


def _negated(sentence: Sentence) -> list[str]:
    """The term that each negation applies to. A condition or a question denies nothing."""
    found = []
    for clause in _CLAUSE_END.split(sentence.text):
        if _CONDITION.search(clause):
            found += [""] * bool(_NEGATION.search(clause))
            continue
        for match in _NEGATION.finditer(clause):
            found += words.terms(clause[match.end() : match.end() + 60])[:1] or [""]
        for match in _NEGATING_SUFFIX.finditer(clause):
            found += words.terms(clause[max(0, match.start() - 20) : match.start()])[-1:]
    return found
