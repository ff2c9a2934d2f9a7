"""Stand-ins for Notion, Confluence and Google Drive. Each pages two results at a time."""

import re
from base64 import b64encode
from datetime import UTC, datetime
from uuid import UUID

import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from yarl import URL

from tests.servers.web import WebServer

PAGE = 2
LONG_AGO = "2026-03-01T09:00:00.000Z"


class Service(WebServer):
    def __init__(self):
        super().__init__()
        self.faults = []  # responses to give before any real one
        self.requests = []

    async def _handle(self, request):
        self.requests.append(request.path)
        if self.faults and (fault := self.faults.pop(0)) is not None:
            return fault
        reply = await self.answer(request)
        return reply if isinstance(reply, web.Response) else web.json_response(reply)


def refusal(status, **body):
    return web.json_response(body, status=status)


class NotionServer(Service):
    token = "ntn_token"
    row_limit = 10_000

    def __init__(self):
        super().__init__()
        self.items, self.markdown = {}, {}
        self.unsearchable = set()

    def add(self, title, text="", parent=None, kind="page", **properties):
        """Returns the page, database or column. Its parent's text gains it as a block."""
        id_ = str(UUID(int=len(self.items) + 1))
        spans = [{"type": "text", "plain_text": title}]
        above = {"type": "workspace", "workspace": True}
        if parent:
            key = {"page": "page_id", "database": "data_source_id", "block": "block_id"}
            above = {"type": key[parent["object"]], key[parent["object"]]: parent["id"]}
        item = self.items[id_] = {
            "object": kind,
            "id": id_,
            "parent": above,
            "in_trash": False,
            "url": f"https://www.notion.so/{title.replace(' ', '-')}-{id_.replace('-', '')}",
            "created_time": f"2026-02-01T09:{len(self.items):02}:00.000Z",
            "last_edited_time": LONG_AGO,
            "last_edited_by": {"object": "user", "id": "alice"},
        }
        if kind == "database":
            item |= {"title": spans, "data_sources": [{"id": id_, "name": title}]}
        elif kind == "page":
            item["properties"] = {"Name": {"type": "title", "title": spans}, **properties}
        self.markdown[id_] = text
        if parent and kind != "block" and parent["object"] != "database":
            holder = parent["parent"]["page_id"] if parent["object"] == "block" else parent["id"]
            self.markdown[holder] += f'\n<{kind} url="{item["url"]}">{title}</{kind}>'
        return item

    def edit(self, page, text):
        self.markdown[page["id"]] = text
        page["last_edited_time"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M}:00.000Z"

    async def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return refusal(401, code="unauthorized")
        if request.headers.get("Notion-Version") != "2026-03-11":
            return refusal(400, code="missing_version")
        kind, id_, action = [*request.path.split("/")[2:], "", ""][:3]
        if kind == "users":
            return {"object": "user", "id": id_, "name": id_.title()}
        if kind == "search":
            pages = [each for each in self.items.values() if each["object"] == "page"]
            found = [page for page in pages if page["id"] not in self.unsearchable]
            return self._paged([p for p in found if not p["in_trash"]], await request.json())
        if not (item := self.items.get(str(UUID(id_)))):
            return refusal(404, code="object_not_found")
        if kind == "data_sources":
            return self._query(item, await request.json())
        if action == "markdown":
            text, _, rest = self.markdown[item["id"]].partition("…continued in ")
            return {"markdown": text, "truncated": bool(rest), "unknown_block_ids": rest.split()}
        if kind == "blocks":
            type_ = "column" if item["object"] == "block" else f"child_{item['object']}"
            return {**item, "object": "block", "type": type_}
        return item if kind == f"{item['object']}s" else refusal(400, code="validation_error")

    def _query(self, database, query):
        since = query.get("filter", {}).get("created_time", {}).get("on_or_after", "")
        rows = [
            row
            for row in self.items.values()
            if row["parent"].get("data_source_id") == database["id"]
            and row["created_time"] >= since
        ]
        status = {"type": "incomplete" if len(rows) > self.row_limit else "complete"}
        return self._paged(rows[: self.row_limit], query) | {"request_status": status}

    def _paged(self, results, query):
        assert query["page_size"] <= 100
        end = int(query.get("start_cursor", 0)) + PAGE
        more = end < len(results)
        cursor = str(end) if more else None
        return {"results": results[end - PAGE : end], "has_more": more, "next_cursor": cursor}


class ConfluenceServer(Service):
    token, email = "confluence-token", "bot@acme.example"

    def __init__(self, *, cloud):
        super().__init__()
        self.cloud = cloud
        self.items, self.bodies = {}, {}
        self.restricted, self.hidden = set(), set()  # the account may not view the hidden

    def add(self, title, body="", parent=None, kind="page", space="ENG"):
        id_ = str(100 + len(self.items))
        item = self.items[id_] = {
            "id": id_,
            "type": kind,
            "title": title,
            "space": {"key": space},
            "version": {"number": 1, "when": LONG_AGO, "by": {"displayName": "Alice"}},
            "_links": {"webui": f"/spaces/{space}/pages/{id_}", "download": f"/download/{id_}"},
        }
        above = {key: parent[key] for key in ("id", "title")} if parent else None
        if kind == "attachment":
            item["container"] = above
        else:
            item["ancestors"] = [*parent["ancestors"], above] if parent else []
        self.bodies[id_] = body
        return item

    async def answer(self, request):
        if self.cloud and request.path == "/_edge/tenant_info":
            return {"cloudId": "c10ud"}
        prefix = "/ex/confluence/c10ud/wiki" if self.cloud else ""
        pair = b64encode(f"{self.email}:{self.token}".encode()).decode()
        login = f"Basic {pair}" if self.cloud else f"Bearer {self.token}"
        if not request.path.startswith(
            (f"{prefix}/rest/", "/rest/" if self.cloud else "/download")
        ):
            return refusal(404)
        if request.headers.get("Authorization") != login or not request.path.startswith(prefix):
            return refusal(401)
        if request.path.endswith("/content/search"):
            return self._search(request.query)
        id_ = re.findall(r"/(\d+)", request.path)[-1]
        if id_ in self.hidden:
            return refusal(404)
        if "download" in request.path:
            return web.Response(body=self.bodies[id_].encode())
        return self._restrictions(id_)

    def _restrictions(self, id_):
        groups = [{"name": "board"}] if id_ in self.restricted else []
        return {"read": {"restrictions": {"user": {"results": []}, "group": {"results": groups}}}}

    def _search(self, query):
        cql, expand = query["cql"], query.get("expand", "")
        if "ancestors.restrictions" in expand or ("folder" in cql and not self.cloud):
            return refusal(400)
        found = [
            item
            for item in self.items.values()
            if item["id"] not in self.hidden
            and (cql == f"id={item['id']}" or f'"{item["space"]["key"]}"' in cql)
            and ("type" not in cql or item["type"] in cql)
        ]
        start = int(query.get("cursor", query.get("start", 0)))
        results = [self._expanded(item, expand) for item in found[start : start + PAGE]]
        onward = (
            {"cursor": start + PAGE}
            if self.cloud
            else {"start": start + int(query.get("limit", 25))}
        )
        following = str(URL("/rest/api/content/search").with_query({**query, **onward}))
        return {"results": results, "_links": {"next": following} if found[start + PAGE :] else {}}

    def _expanded(self, item, expand):
        optional = ("version", "ancestors", "container", "space")
        shown = {key: value for key, value in item.items() if key not in optional or key in expand}
        if "restrictions.read" in expand:
            shown["restrictions"] = self._restrictions(item["id"])
        if "body.export_view" in expand:
            shown["body"] = {"export_view": {"value": self.bodies[item["id"]]}}
        return shown


class DriveServer(Service):
    account = "footnote@acme.iam.gserviceaccount.example"

    def __init__(self):
        super().__init__()
        self.files, self.bodies = {}, {}
        self.is_incomplete = False
        self._key = rsa.generate_private_key(65537, 2048)

    def key(self):
        pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        address = f"{self.url}/token"
        return {"client_email": self.account, "private_key": pem.decode(), "token_uri": address}

    def add(self, name, kind, body=b"", parent=None, **fields):
        """`kind` is a media type, or one of Google's own, such as "folder"."""
        id_ = f"file-id-{len(self.files):04}"
        self.bodies[id_] = body
        self.files[id_] = {
            "id": id_,
            "name": name,
            "mimeType": kind if "/" in kind else f"application/vnd.google-apps.{kind}",
            "parents": [parent["id"]] if parent else [],
            "driveId": "shared-drive",
            "trashed": False,
            "modifiedTime": LONG_AGO,
            "webViewLink": f"https://drive.google.com/drive/folders/{id_}?usp=sharing",
            "lastModifyingUser": {"displayName": "Alice"},
            "capabilities": {"canDownload": True},
            **fields,
        }
        return self.files[id_]

    async def answer(self, request):
        if request.path == "/token":
            claims = jwt.decode(
                (await request.post())["assertion"],
                self._key.public_key(),
                ["RS256"],
                audience=f"{self.url}/token",
                issuer=self.account,
            )
            assert claims["scope"] == "https://www.googleapis.com/auth/drive.readonly"
            return {"access_token": "granted", "expires_in": 3599}
        if request.headers.get("Authorization") != "Bearer granted":
            return refusal(401)
        query, (id_, action) = request.query, [*request.path.split("/")[4:], "", ""][:2]
        if not id_:
            return self._list(query)
        if id_ not in self.files or not (action or query.get("supportsAllDrives")):
            return drive_error(404, "notFound")
        is_googles = "google-apps" in self.files[id_]["mimeType"]
        if not (action or query.get("alt")):
            return _named_fields(self.files[id_], query)
        if is_googles != (action == "export"):
            return drive_error(403, "fileNotDownloadable")
        if self.bodies[id_] is None:
            return drive_error(403, "exportSizeLimitExceeded")
        return web.Response(body=self.bodies[id_])

    def _list(self, query):
        folder = re.fullmatch(r"'(.+)' in parents and trashed=false", query["q"])[1]
        reaches = query.get("includeItemsFromAllDrives") and query.get("driveId") == "shared-drive"
        found = [
            _named_fields(file, query)
            for file in self.files.values()
            if reaches and folder in file["parents"] and not file["trashed"]
        ]
        end = int(query.get("pageToken", 0)) + PAGE
        reply = {"files": found[end - PAGE : end], "incompleteSearch": self.is_incomplete}
        return _named_fields(reply | ({"nextPageToken": str(end)} if found[end:] else {}), query)


def drive_error(status, reason):
    return refusal(status, error={"code": status, "errors": [{"reason": reason}]})


def _named_fields(value, query):
    named = re.findall(r"\w+", query["fields"])
    return {key: item for key, item in value.items() if key in named}
