"""The pages and database rows under the Notion roots that the operator names.

Notion does not say who may read a page, so nothing outside those roots is read, even if the token
can see it.
"""

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Self

from pydantic import Field, SecretStr, field_validator

from graphs.errors import Failure
from graphs.resources.http import Json
from graphs.settings.field_types import Names, Url
from graphs.sources.connectors import notion_markdown
from graphs.sources.connectors.client import ServiceClient
from graphs.sources.connectors.contract import (
    Connector,
    Entry,
    Gone,
    Options,
    Unavailable,
    path_of,
)
from graphs.sources.connectors.notion_markdown import id_in
from graphs.sources.connectors.walk_cache import WalkCache

VERSION = "2026-03-11"
PER_SECOND = 3
_UNSETTLED_SECONDS = 120  # times are rounded to minutes, so a later edit may bear the same one


class NotionOptions(Options):
    roots: Names = Field(min_length=1)  # links to pages or databases
    token: SecretStr
    api_url: Url = "https://api.notion.com"

    @field_validator("roots")
    @classmethod
    def _are_links(cls, roots: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := [root for root in roots if not id_in(root)]:
            raise ValueError(f"has {wrong[0]}, which is not a link to a Notion page or database")
        return roots


class Notion(Connector[NotionOptions]):
    name = "notion"
    options_type = NotionOptions

    async def __aenter__(self) -> Self:
        token = self.options.token.get_secret_value()
        self._client = ServiceClient(
            "Notion",
            per_second=PER_SECOND,
            headers={"Authorization": f"Bearer {token}", "Notion-Version": VERSION},
            refused="Check the token, and that its connection may read content.",
        )
        self.resources.push_async_callback(self._client.close)
        self._cache = WalkCache(self.cache)
        self.resources.callback(self._cache.close)
        self._pages: dict[str, Json] = {}
        self._walked: set[str] = set()
        self._user_names: dict[str, str] = {}
        return self

    async def check(self) -> str:
        titles = [_title(root) for root in await self._roots()]
        if self.problems:
            raise Failure(" ".join(self.problems))
        return f"It can read {', '.join(titles)}."

    async def entries(self) -> AsyncGenerator[Entry, None]:
        # The search describes a hundred pages a call, but it misses some, so the walk decides.
        with suppress(Unavailable):
            query = {"filter": {"property": "object", "value": "page"}}
            async for page in self._results("search", query):
                self._pages[id_in(page["id"])] = page
        for root in await self._roots():
            async for entry in self._walk(root, ()):
                yield entry
        self._cache.forget_all_but(self._walked)

    async def fetch(self, entry: Entry) -> bytes:
        body = self._cache.body(entry.id)
        markdown = await self._markdown(entry.id) if body is None else body.decode()
        return notion_markdown.page_text(entry.title, self._pages[entry.id], markdown).encode()

    def link(self, url: str, place: str) -> str:
        return url  # its own anchors are not those of the text that is read

    async def _roots(self) -> list[Json]:
        roots = []
        for link in self.options.roots:
            # A link does not tell the two apart, and asking for the wrong one is a 400.
            block = await self._live("block", id_in(link))
            kind = "database" if block and block["type"] == "child_database" else "page"
            root = await self._live(kind, id_in(link)) if block else None
            if root:
                roots.append(root)
            else:
                self.problems.append(f"Notion does not show {link}. Share it with the connection.")
        return roots

    async def _walk(self, item: Json, above: tuple[str, ...]) -> AsyncIterator[Entry]:
        if (id_ := id_in(item["id"])) in self._walked or not _is_live(item):
            return
        self._walked.add(id_)
        names = (*above, _title(item))
        try:
            if item["object"] == "database":
                children = await self._rows(item)
            else:
                self._pages[id_], version = item, _version(item)
                children = await self._children(id_, version)
                yield await self._entry(item, version, names)
        except Gone:
            return
        for child in children:
            async for entry in self._walk(child, names):
                yield entry

    async def _entry(self, page: Json, version: str, names: tuple[str, ...]) -> Entry:
        return Entry(
            id=id_in(page["id"]),
            path=path_of(*names),
            version=version,
            url=page["url"],
            title=names[-1],
            author=await self._name_of(page["last_edited_by"]["id"]),
            modified=datetime.fromisoformat(page["last_edited_time"]),
            suffix=".md",
        )

    async def _children(self, page: str, version: str) -> list[Json]:
        """Return the pages and databases in a page, which is opened only if it has changed."""
        note = self._cache.note(page)
        if note.get("version") != version:
            markdown = await self._markdown(page)
            note = {"version": version, "children": notion_markdown.children_in(markdown)}
            self._cache.keep(page, note, markdown.encode())
        children = []
        for kind, id_ in note["children"]:
            child = self._pages.get(id_) or await self._live(kind, id_)
            # A page that is only linked or shown here may lie outside the roots.
            if child and await self._page_above(child) == page:
                children.append(child)
        return children

    async def _page_above(self, item: Json | None) -> str:
        """Return the id of the page that holds an item, or ""."""
        while item and (block := item["parent"].get("block_id")):  # a column or a toggle
            item = await self._live("block", block)
        return id_in(item["parent"].get("page_id", "")) if item else ""

    async def _rows(self, database: Json) -> list[Json]:
        """Return a database's rows. At Notion's limit, it asks again from the last one's date."""
        rows: dict[str, Json] = {}
        for source in database.get("data_sources", []):
            query: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
            while True:
                count = len(rows)
                try:
                    async for row in self._results(f"data_sources/{source['id']}/query", query):
                        rows[row["id"]] = row
                    break
                except _Incomplete:
                    if len(rows) == count:
                        raise
                since = {"on_or_after": row["created_time"]}
                query["filter"] = {"timestamp": "created_time", "created_time": since}
        return [row for row in rows.values() if row["object"] == "page"]

    async def _markdown(self, block: str) -> str:
        """Return a page's text, with the parts that Notion leaves out of a very long one."""
        reply = await self._call("GET", f"pages/{block}/markdown")
        parts = [reply["markdown"]]
        if reply.get("truncated"):
            for rest in reply.get("unknown_block_ids", []):
                with suppress(Gone):
                    parts.append(await self._markdown(rest))
        return "\n".join(parts)

    async def _name_of(self, user: str) -> str:
        if user not in self._user_names:
            # A connection need not have the right to read users.
            reply = await self._client.send("GET", f"{self.options.api_url}/v1/users/{user}")
            profile = reply.json() if reply.status == 200 else None
            self._user_names[user] = (profile or {}).get("name") or ""
        return self._user_names[user]

    async def _live(self, kind: str, id_: str) -> Json | None:
        """Return a page, database or block, or None if it is unshared or in the trash."""
        try:
            item = await self._call("GET", f"{kind}s/{id_}")
        except Gone:
            return None
        return item if _is_live(item) else None

    async def _results(self, path: str, query: Json) -> AsyncIterator[Json]:
        cursor: Json = {}
        while True:
            reply = await self._call("POST", path, json={**query, **cursor, "page_size": 100})
            for result in reply["results"]:
                yield result
            if not reply["has_more"]:
                break
            cursor = {"start_cursor": reply["next_cursor"]}
        if reply.get("request_status", {}).get("type") == "incomplete":
            raise _Incomplete("Notion will not list all rows of a database.")

    async def _call(self, method: str, path: str, **request: Json) -> Json:
        return await self._client.json(method, f"{self.options.api_url}/v1/{path}", **request)


class _Incomplete(Unavailable):
    """A query stopped at Notion's limit of 10,000 results."""


def _is_live(item: Json) -> bool:
    return not (item.get("in_trash") or item.get("is_archived"))


def _title(item: Json) -> str:
    """Return a database's own title, or that among a page's properties."""
    holders = [item] if item["object"] == "database" else item["properties"].values()
    title = "".join(notion_markdown.plain(each.get("title", [])) for each in holders)
    return " ".join(title.split()) or "Untitled"


def _version(page: Json) -> str:
    """Return when a page was last edited. One that is still being edited is new each time."""
    edited: str = page["last_edited_time"]
    age = time.time() - datetime.fromisoformat(edited).timestamp()
    return f"{edited} {time.time()}" if age < _UNSETTLED_SECONDS else edited
