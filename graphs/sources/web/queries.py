"""Fits a query to what search services accept."""

from graphs.text.sentences import split_sentences

MAX_CHARS = 400  # Tavily refuses more
_SCANNED_CHARS = 10_000  # at each end


def shorten(query: str) -> str:
    """A long query keeps its questions, then as many of its other sentences as fit."""
    query = " ".join(query.encode(errors="ignore").decode().split())
    if len(query) <= MAX_CHARS:
        return query
    if len(query) > 2 * _SCANNED_CHARS:
        query = f"{query[:_SCANNED_CHARS]} {query[-_SCANNED_CHARS:]}"
    sentences = list(dict.fromkeys(split_sentences(query)))
    room, kept = MAX_CHARS + 1, {}
    for sentence in sorted(sentences, key=lambda sentence: sentence[-1] not in "?？"):
        if len(sentence) < room or room > MAX_CHARS / 2:
            kept[sentence] = _both_ends(sentence, room - 1)
            room -= len(kept[sentence]) + 1
    return " ".join(kept[sentence] for sentence in sentences if sentence in kept)


def _both_ends(sentence: str, room: int) -> str:
    if len(sentence) <= room:
        return sentence
    half = (room - 1) // 2
    head, tail = sentence[:half], sentence[-half:]
    return f"{head.rpartition(' ')[0] or head} {tail.partition(' ')[2] or tail}"
