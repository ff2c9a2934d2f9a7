"""The names that passages point to, which are looked up when there is no model to reflect."""

import re
from collections.abc import Iterator, Sequence

from graphs.evidence import Passage
from graphs.offline.quotes.scoring import Weights, first_of_each_source, matches
from graphs.sources.passages import subject_of
from graphs.text.sentences import split_sentences
from graphs.text.terms import terms

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞА-Я][\w'’&-]{0,30}(?:(?<=\b\w)\.)?"
_JOINER = r"(?:of the|of|the|de la|de|del|der|van|von|du|da|la|le|for|&)"
_NAME = re.compile(
    r'["“《「『](?P<quoted>[^\s"“”《》「」『』][^"“”《》「」『』\n]{1,60})["”》」』]'
    rf"|(?<!\w){_CAPITALISED}(?: (?:{_JOINER} )?{_CAPITALISED}){{0,6}}"
)


def leads(question: str, passages: Sequence[Passage], *, sources: int) -> list[str]:
    """Names in the question and the best `sources` that no passage is about, likeliest first."""
    weights = Weights(question, passages)
    scores = dict.fromkeys(_names(question), 10.0)
    for match in first_of_each_source(matches(question, passages, {}))[:sources]:
        for sentence in split_sentences(match.passage["text"]):
            for name in _names(sentence):
                worth = match.score * (0.5 + weights.share(sentence)) * (1 if " " in name else 0.5)
                scores[name] = max(scores.get(name, 0), worth)
    covered = {frozenset(terms(subject_of(passage))) for passage in passages}
    new = [name for name in scores if frozenset(terms(name)) not in covered]
    return sorted(new, key=lambda name: -scores[name])


def _names(sentence: str) -> Iterator[str]:
    for match in _NAME.finditer(sentence):
        name = re.sub(r"['’]s$", "", match["quoted"] or match[0]).strip(" ,.-")
        only_opens_the_sentence = match.start() == 0 and " " not in name and not match["quoted"]
        if terms(name) and not only_opens_the_sentence:
            yield name
