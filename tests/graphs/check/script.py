"""A scripted judge for `ModelServer.respond`, and the replies that a test can give in its place."""

import re

from graphs.check.answer import conclude
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Verdicts
from graphs.text.sentences import split_sentences
from graphs.text.terms import terms

_STEPS = {"Judgements": "judge", "Corrections": "revise"}


def check(draft, passages, question="", given=()):
    """The answer as the rules alone leave it."""
    return conclude(CheckInput(draft, passages, question, given=given), Verdicts())


def check_step_of(request):
    """`judge` or `revise`; None if the check did not send it."""
    return _STEPS.get(request.schema)


def statements_in(request):
    """The text of each statement that is asked about, by its number."""
    listed = re.findall(r"^Statement (\d+)(?: \(.*?\))?:\s(.*)", request.text, re.MULTILINE)
    return {int(number): text for number, text in listed}


def sources_in(request):
    listed = request.text.partition("<sources>\n")[2].partition("\n</sources>")[0]
    parts = re.split(r"^\[(\d+)\](?: .*?:(?=\s))?\s", listed, flags=re.MULTILINE)[1:]
    return {int(number): text.strip() for number, text in zip(parts[::2], parts[1::2], strict=True)}


def finding(statement, verdict, source=None, words="", **more):
    quotes = [{"source": source, "words": words}] if source else []
    return {"statement": statement, "verdict": verdict, "quotes": quotes, **more}


def findings(*each):
    return {"findings": list(each)}


def corrections(*replacements):
    listed = [{"statement": n, "replacement": text} for n, text in enumerate(replacements, 1)]
    return {"corrections": listed}


def credulous_judge(request):
    """Finds support in the sentence that shares most words, and corrects nothing."""
    match check_step_of(request):
        case "judge":
            sentences = [
                (number, sentence)
                for number, text in sources_in(request).items()
                for sentence in split_sentences(text)
            ]
            asked = statements_in(request).items()
            return findings(*(_closest(number, text, sentences) for number, text in asked))
        case "revise":
            return corrections()
    return None


def _closest(number, statement, sentences):
    def words(text):
        return {*terms(text), *re.findall(r"\d+", text)}

    def shared(pair):
        return len(words(statement) & words(pair[1]))

    best = max(sentences, key=shared, default=None)
    return (
        finding(number, "supported", *best)
        if best and shared(best)
        else finding(number, "no_claim")
    )
