"""A real git repository, served by git's own HTTP backend behind a token."""

import asyncio
import os
import subprocess
from base64 import b64decode

from aiohttp import web

from tests.servers.web import WebServer


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")

    def git(self, *arguments, author="Alice", date="2026-01-05"):
        identity = {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in (
                ("NAME", author),
                ("EMAIL", "a@b.example"),
                ("DATE", f"{date}T12:00Z"),
            )
        }
        done = subprocess.run(
            ["git", "-c", "commit.gpgSign=false", *arguments],
            cwd=self.folder,
            env=os.environ | identity,
            check=True,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip()

    def commit(self, files, **details):
        """Write the files, or delete those that are None. Returns the commit's id."""
        for name, text in files.items():
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text, "utf-8")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change", **details)
        return self.git("rev-parse", "HEAD")


class GitHost(WebServer):
    token = "git-token"

    def host(self, repository):
        """Returns the address to clone."""

        async def backend(request):
            given = b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
            if given.decode().partition(":")[2] != self.token:
                return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
            variables = {
                "GIT_PROJECT_ROOT": str(repository.folder),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
                "PATH_INFO": request.path.replace("/acme/app", "/"),
                "QUERY_STRING": request.query_string,
                "REQUEST_METHOD": request.method,
                "CONTENT_TYPE": request.content_type,
            }
            process = await asyncio.create_subprocess_exec(
                "git", "http-backend", stdin=-1, stdout=-1, env=os.environ | variables
            )
            output, _ = await process.communicate(await request.read())
            head, _, body = output.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            return web.Response(body=body, headers=headers)

        for path in ("info/refs", "git-upload-pack"):
            self.route(f"/acme/app.git/{path}", backend)
        return f"{self.url}/acme/app.git"
