"""A scripted researcher for `ModelServer.respond`.

It searches the question as asked, is content with the first round, and answers with the
sentences of the passages that share most words with the question, each with its citation.

    server.respond = researcher
    server.respond = lambda request: researcher(request) or "Hello."
"""

import re

from graphs.text.sentences import split_sentences
from graphs.text.terms import terms
from tests.graphs.check.script import check_step_of, credulous_judge

_STEPS = {
    "Plan": "plan",
    "Reflection": "reflect",
    "CitedAnswer": "write",
    "ReadThrough": "reading",
}


def step_of(request):
    """`plan`, `reflect`, `write`, `judge` or `revise`; None if research did not send it."""
    if not request.text.startswith("You are a careful researcher."):
        return check_step_of(request)
    return _STEPS.get(request.schema, "write")


def question_in(request):
    return re.findall(r"^Question: (.*)", request.text, re.MULTILINE)[-1]


def passages_in(request):
    """The text of each passage in the prompt, by its number."""
    listed = request.text.partition("\n\nQuestion: ")[0]
    return {int(n): text for n, text in re.findall(r"^\[(\d+)\] .*?: (.*)", listed, re.MULTILINE)}


def researcher(request):
    match step_of(request):
        case "plan":
            return {"queries": [question_in(request)]}
        case "reflect":
            return {"sufficient": True, "gap": "", "queries": []}
        case "reading":
            return {"read_through": []}
        case "judge" | "revise":
            return credulous_judge(request)
        case "write" if request.schema:
            return {"sentences": [{"sentence": s, "source": n} for s, n in _best(request)]}
        case "write":
            return " ".join(f"{sentence} [{number}]" for sentence, number in _best(request))
    return None


def _best(request):
    """The best sentence of each of the two best passages."""
    asked = set(terms(question_in(request)))

    def overlap(sentence):
        return len(asked.intersection(terms(sentence)))

    best = [
        (max(split_sentences(text), key=overlap), number)
        for number, text in passages_in(request).items()
    ]
    first, *rest = sorted(best, key=lambda pair: -overlap(pair[0]))
    return [first, *(pair for pair in rest[:1] if overlap(pair[0]) and pair[0] != first[0])]
