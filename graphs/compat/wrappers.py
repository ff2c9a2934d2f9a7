"""Functions that were merged with a twin whose parameter has another name."""

from graphs.search import links
from graphs.tables import cells


def is_blank(text: str) -> bool:
    return cells.is_blank(text)


def without_links(question: str) -> str:
    return links.without_links(question)
