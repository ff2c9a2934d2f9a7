"""Translates between a document's name in the folder and its address."""

from dataclasses import dataclass
from urllib.parse import quote, unquote

from graphs.evidence import Passage
from graphs.sources.links import is_web_link

_SCHEME = "doc:"


@dataclass(frozen=True)
class DocumentLinks:
    """Maps documents' names to addresses, and back.

    Without DOCS_URL, a document's address is `doc:` and its name, and leads nowhere.
    """

    base: str | None

    def address(self, name: str) -> str:
        return f"{self.base}/{quote(name)}" if self.base else _SCHEME + name

    def name(self, url: str) -> str | None:
        """The name that `url` stands for, or None if it is some other web address."""
        if self.base and url.startswith(f"{self.base}/"):
            return unquote(url.removeprefix(f"{self.base}/").partition("#")[0])
        return None if is_web_link(url) else url.removeprefix(_SCHEME)

    def linked(self, stored: Passage) -> Passage:
        """A passage from the index, with its address and a link to its place."""
        passage = stored.copy()
        anchor = passage.pop("link", "")
        passage["url"] = self.address(stored["url"].removeprefix(_SCHEME))
        if self.base and anchor:
            passage["link"] = passage["url"] + anchor
        return passage
