"""The pages, blog posts and attachments of Confluence spaces, on Cloud or Data Center."""

import html
from collections.abc import AsyncGenerator, AsyncIterator
from datetime import datetime
from typing import Self

from aiohttp import encode_basic_auth
from pydantic import Field, SecretStr, field_validator
from yarl import URL

from graphs.errors import Failure
from graphs.resources.http import HttpReply, Json
from graphs.settings.field_types import Names, Url
from graphs.sources.connectors.client import ServiceClient
from graphs.sources.connectors.contract import (
    Connector,
    Entry,
    Gone,
    Options,
    Unavailable,
    path_of,
)

PER_SECOND = 8
# Not the ancestors' restrictions: asking for one that is hidden fails the whole batch.
_LISTED = (
    "version,ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group"
)


class ConfluenceOptions(Options):
    url: Url
    spaces: Names = Field(min_length=1)  # their keys
    token: SecretStr
    email: str = ""  # Cloud needs one, and Data Center takes none
    api_url: Url = "https://api.atlassian.com"

    @field_validator("spaces")
    @classmethod
    def _are_keys(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := [key for key in keys if set(key) & set('"\\/')]:
            raise ValueError(f"has {wrong[0]}, which is not a space's key, such as ENG")
        return keys


class Confluence(Connector[ConfluenceOptions]):
    name = "confluence"
    options_type = ConfluenceOptions

    async def __aenter__(self) -> Self:
        email, token = self.options.email, self.options.token.get_secret_value()
        credentials = encode_basic_auth(email, token) if email else f"Bearer {token}"
        self._client = ServiceClient(
            "Confluence",
            per_second=PER_SECOND,
            headers={"Authorization": credentials},
            refused="Check the spaces' keys, the token and its scopes, and on Cloud the email.",
            is_throttled=_is_throttled,
        )
        self.resources.push_async_callback(self._client.close)
        self._site = self.options.url
        if email:
            self._site = self._site.removesuffix("/wiki") + "/wiki"
        self._api = ""  # found at the first request
        self._is_restricted: dict[str, bool] = {}
        self._downloads: dict[str, str] = {}  # the path of each attachment, by its id
        return self

    async def check(self) -> str:
        for space in self.options.spaces:
            query = {"cql": f'space="{space}" and type=page', "limit": "1"}
            if not (await self._query(query))["results"]:
                raise Failure(_unseen(space))
        return f"It can read {', '.join(self.options.spaces)}."

    async def entries(self) -> AsyncGenerator[Entry, None]:
        for space in self.options.spaces:
            pages = [page async for page in self._search(space, "page,blogpost", _LISTED)]
            if not pages:
                self.problems.append(_unseen(space))
            for page in pages:
                if "restrictions" in page.get("restrictions", {}).get("read", {}):
                    self._is_restricted[page["id"]] = _limits_readers(page["restrictions"]["read"])
            open_pages: dict[str, tuple[str, ...]] = {}
            for page in pages:
                if await self._is_open(page):
                    names = (space, *(each["title"] for each in [*page["ancestors"], page]))
                    open_pages[page["id"]] = names
                    yield self._entry(page, names)
            async for file in self._search(space, "attachment", "version,container"):
                page_id = file.get("container", {}).get("id")
                if above := open_pages.get(page_id):
                    self._downloads[file["id"]] = self._download_path(page_id, file)
                    yield self._entry(file, (*above, file["title"]))

    async def fetch(self, entry: Entry) -> bytes:
        if path := self._downloads.get(entry.id):
            reply = await self._client.send("GET", self._api + path)
            self._client.require_success(reply)
            return reply.body
        query = {"cql": f"id={entry.id}", "expand": "body.export_view"}
        if not (pages := (await self._query(query))["results"]):
            raise Gone(f"Confluence no longer shows {entry.path}.")
        heading, body = html.escape(pages[0]["title"]), pages[0]["body"]["export_view"]["value"]
        return f"<html><body><h1>{heading}</h1>{body}</body></html>".encode()

    def _entry(self, item: Json, names: tuple[str, ...]) -> Entry:
        version, is_file = item["version"], item["type"] == "attachment"
        return Entry(
            id=item["id"],
            path=path_of(*names),
            version=str(version["number"]),
            url=self._site + item["_links"]["webui"],
            title="" if is_file else item["title"],
            author=version.get("by", {}).get("displayName", ""),
            modified=datetime.fromisoformat(version["when"]),
            size=item.get("extensions", {}).get("fileSize"),
            suffix="" if is_file else ".html",
        )

    def _download_path(self, page: str, file: Json) -> str:
        if self.options.email:  # a scoped token opens only the API's own paths
            return f"/rest/api/content/{page}/child/attachment/{file['id']}/download"
        return str(file["_links"]["download"])

    async def _is_open(self, page: Json) -> bool:
        """Return True if neither a page nor anything above it is restricted.

        A page inherits restrictions, but does not list them. What cannot be checked is restricted.
        """
        if "ancestors" not in page:
            return False
        for id_ in (each["id"] for each in [*page["ancestors"], page]):
            if id_ not in self._is_restricted:
                path = f"/rest/api/content/{id_}/restriction/byOperation"
                reply = await self._client.send("GET", self._api + path)
                if reply.status not in (403, 404):
                    self._client.require_success(reply)
                self._is_restricted[id_] = _limits_readers((reply.json() or {}).get("read", {}))
            if self._is_restricted[id_]:
                return False
        return True

    async def _search(self, space: str, types: str, expand: str) -> AsyncIterator[Json]:
        cql = f'space="{space}" and type in ({types}) order by created'
        query, count = {"cql": cql, "expand": expand, "limit": "100"}, 0
        while True:
            reply = await self._query(query)
            for result in reply["results"]:
                yield result
            if not reply["results"] or "next" not in reply["_links"]:
                return
            count += len(reply["results"])
            query |= URL(reply["_links"]["next"]).query
            if "cursor" not in query:  # Data Center counts results that it did not send
                query["start"] = str(count)

    async def _query(self, query: dict[str, str]) -> Json:
        try:
            self._api = self._api or await self._find_api()
            url = f"{self._api}/rest/api/content/search"
            return await self._client.json("GET", url, params=query)
        except Gone:
            fix = "Check the url. Cloud needs an email, and Data Center must have none."
            raise Unavailable(f"There is no Confluence at {self._site}. {fix}") from None

    async def _find_api(self) -> str:
        if not self.options.email:
            return self._site
        tenant = str(URL(self._site).with_path("/_edge/tenant_info"))
        cloud = (await self._client.json("GET", tenant))["cloudId"]
        return f"{self.options.api_url}/ex/confluence/{cloud}/wiki"


def _limits_readers(operation: Json) -> bool:
    """Return True unless both the list of users and that of groups are there, and empty."""
    lists = operation.get("restrictions", {})
    return any(kind not in lists or lists[kind]["results"] for kind in ("user", "group"))


def _is_throttled(reply: HttpReply) -> bool:
    return reply.status == 403 and "Retry-After" in reply.headers


def _unseen(space: str) -> str:
    return f"Confluence shows no page in {space}. Check the key, and let the account view it."
