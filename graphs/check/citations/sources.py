"""Groups cited passages into the sources that an answer lists."""

from collections.abc import Iterable

from graphs.check.citations.numbering import location_of, title_of
from graphs.events import Location, Source
from graphs.evidence import Passage


def source_key(passage: Passage) -> str:
    return passage["url"] or passage["title"]


def sources_of(cited: Iterable[Passage]) -> dict[str, Source]:
    """The sources by `source_key`, in order of first citation, each with the places cited."""
    groups: dict[str, list[Passage]] = {}
    for passage in cited:
        groups.setdefault(source_key(passage), []).append(passage)
    return {key: _source(passages) for key, passages in groups.items()}


def _source(passages: list[Passage]) -> Source:
    named = max(passages, key=lambda one: (bool(one.get("edited_by")), "from_image" in one))
    links = {location_of(one, innermost=True): one.get("link", "") for one in passages}
    return Source(
        title=title_of(named),
        url=named["url"],
        locations=[Location(name=name, link=link) for name, link in links.items() if name or link],
    )


def address_of(source: Source) -> str:
    """Where a citation of the source leads: to the place itself, if only one is cited."""
    links = list(dict.fromkeys(location.link for location in source.locations))
    if len(links) > 1 and source.url.startswith(("http://", "https://")):
        return source.url
    return next(filter(None, links), source.url)
