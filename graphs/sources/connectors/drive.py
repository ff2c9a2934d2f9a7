"""The files under Google Drive folders that are shared with a service account."""

import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator
from datetime import datetime
from pathlib import Path
from typing import Self

from google.auth import crypt, jwt
from pydantic import Field, field_validator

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

PER_SECOND = 20
SCOPE = "https://www.googleapis.com/auth/drive.readonly"
_GOOGLE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
_EXPORTS = {
    f"{_GOOGLE}document": (".md", "text/markdown"),
    f"{_GOOGLE}spreadsheet": (".xlsx", f"{_OFFICE}spreadsheetml.sheet"),  # CSV has one sheet only
    f"{_GOOGLE}presentation": (".pptx", f"{_OFFICE}presentationml.presentation"),
}
_FIELDS = (
    "id,name,mimeType,driveId,trashed,size,md5Checksum,modifiedTime,webViewLink,"
    "lastModifyingUser(displayName),capabilities(canDownload),inheritedPermissionsDisabled"
)
_FOLDER = re.compile(r"(?:.*/folders/|.*[?&]id=)?([\w-]{10,})(?:[/?&#].*)?")
_IMAGE = re.compile(rb"^\[image\d+\]: <data:[^>]*>|!\[[^\]]*\]\[image\d+\]", re.MULTILINE)


class DriveOptions(Options):
    folders: Names = Field(min_length=1)  # links to folders or shared drives
    key_file: Path
    api_url: Url = "https://www.googleapis.com"

    @field_validator("folders")
    @classmethod
    def _are_links(cls, links: tuple[str, ...]) -> tuple[str, ...]:
        if wrong := [link for link in links if not _FOLDER.fullmatch(link)]:
            raise ValueError(f"has {wrong[0]}, which is not a link to a Drive folder")
        return links


class Drive(Connector[DriveOptions]):
    name = "drive"
    options_type = DriveOptions

    async def __aenter__(self) -> Self:
        self._client = ServiceClient(
            "Google Drive",
            per_second=PER_SECOND,
            refused="Check that the key is in use and that its project has the Drive API enabled.",
            is_throttled=lambda reply: "ratelimit" in _reason(reply).lower(),
        )
        self.resources.push_async_callback(self._client.close)
        self._files = f"{self.options.api_url}/drive/v3/files"
        self._token, self._expiry, self._account = "", 0.0, ""
        self._types: dict[str, str] = {}  # of all that has been listed, by id
        return self

    async def check(self) -> str:
        names = [root["name"] for root in await self._roots()]
        if self.problems:
            raise Failure(" ".join(self.problems))
        return f"{self._account} can read {', '.join(names)}."

    async def entries(self) -> AsyncGenerator[Entry, None]:
        for root in await self._roots():
            async for entry in self._walk(root, ()):
                yield entry

    async def fetch(self, entry: Entry) -> bytes:
        if export := _EXPORTS.get(self._types[entry.id]):
            url, query = f"{self._files}/{entry.id}/export", {"mimeType": export[1]}
        else:
            url, query = f"{self._files}/{entry.id}", {"alt": "media", "supportsAllDrives": "true"}
        reply = await self._client.send("GET", url, params=query, headers=await self._headers())
        if _reason(reply) == "exportSizeLimitExceeded":
            raise Failure(f"{entry.path} is past Google's export limit of 10 MB. Split it.")
        self._client.require_success(reply)
        return _IMAGE.sub(b"", reply.body) if entry.suffix == ".md" else reply.body

    def link(self, url: str, place: str) -> str:
        return url  # its own anchors are not those of the text that is read

    async def _roots(self) -> list[Json]:
        roots = []
        for link in self.options.folders:
            url = self._files + _FOLDER.sub(r"/\1", link)
            try:
                query = {"fields": _FIELDS, "supportsAllDrives": "true"}
                roots.append(await self._get(url, query))
            except Gone:
                self.problems.append(f"Drive does not show {link}. Share it with {self._account}.")
        return [root for root in roots if not root.get("trashed")]

    async def _walk(self, item: Json, above: tuple[str, ...]) -> AsyncIterator[Entry]:
        """Yield the files at or under an item. Shortcuts are left, since they can lead outside."""
        if item["id"] in self._types:
            return
        kind = self._types[item["id"]] = item["mimeType"]
        names = (*above, item["name"])
        if kind == f"{_GOOGLE}folder":
            async for child in self._children(item):
                if not child.get("inheritedPermissionsDisabled"):  # it has fewer readers
                    async for entry in self._walk(child, names):
                        yield entry
        elif _can_be_fetched(item):
            yield _entry(item, names)

    async def _children(self, folder: Json) -> AsyncIterator[Json]:
        query = {
            "q": f"'{folder['id']}' in parents and trashed=false",
            "fields": f"nextPageToken,incompleteSearch,files({_FIELDS})",
            "pageSize": "1000",
            "supportsAllDrives": "true",
            "includeItemsFromAllDrives": "true",
        }
        if "driveId" in folder:
            query |= {"corpora": "drive", "driveId": folder["driveId"]}
        while True:
            reply = await self._get(self._files, query)
            if reply.get("incompleteSearch"):
                raise Unavailable(f"Drive listed only part of {folder['name']}.")
            for file in reply["files"]:
                yield file
            if not reply.get("nextPageToken"):
                return
            query["pageToken"] = reply["nextPageToken"]

    async def _get(self, url: str, query: dict[str, str]) -> Json:
        return await self._client.json("GET", url, params=query, headers=await self._headers())

    async def _headers(self) -> dict[str, str]:
        if time.time() > self._expiry:
            await self._sign_in()
        return {"Authorization": f"Bearer {self._token}"}

    async def _sign_in(self) -> None:
        try:
            key = json.loads(self.options.key_file.expanduser().read_bytes())
            signer = crypt.RSASigner.from_service_account_info(key)  # type: ignore[no-untyped-call]
            self._account, address = key["client_email"], key["token_uri"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            problem = f"{self.options.key_file} is not a service account's key in JSON."
            raise Unavailable(f"{problem} Download one from Google Cloud's console.") from error
        now = int(time.time())
        claims = {"iss": self._account, "aud": address, "scope": SCOPE, "iat": now}
        signed = jwt.encode(signer, claims | {"exp": now + 3600})  # type: ignore[no-untyped-call]
        grant = "urn:ietf:params:oauth:grant-type:jwt-bearer"
        try:
            form = {"grant_type": grant, "assertion": signed.decode()}
            granted = await self._client.json("POST", address, data=form)
        except Gone as error:  # it says nothing of any document
            raise Unavailable(f"The key's token_uri, {address}, does not exist.") from error
        self._token, self._expiry = granted["access_token"], now + granted["expires_in"] - 300


def _can_be_fetched(file: Json) -> bool:
    has_bytes = file["mimeType"] in _EXPORTS or not file["mimeType"].startswith(_GOOGLE)
    return has_bytes and bool(file.get("capabilities", {}).get("canDownload"))


def _entry(file: Json, names: tuple[str, ...]) -> Entry:
    suffix = _EXPORTS.get(file["mimeType"], ("", ""))[0]
    return Entry(
        id=file["id"],
        path=path_of(*names),
        version=file.get("md5Checksum") or file["modifiedTime"],
        url=file["webViewLink"],
        title=file["name"] if suffix else "",
        author=file.get("lastModifyingUser", {}).get("displayName", ""),
        modified=datetime.fromisoformat(file["modifiedTime"]),
        size=int(file["size"]) if "size" in file and not suffix else None,
        suffix=suffix,
    )


def _reason(reply: HttpReply) -> str:
    """Return Google's code for why it answered 403, or ""."""
    match reply.json() if reply.status == 403 else None:
        case {"error": {"errors": [{"reason": reason}, *_]}}:
            return str(reason)
    return ""
