"""The files at the tip of one branch of a git repository."""

import asyncio
import os
import re
import shutil
import signal
import sys
from base64 import b64encode
from collections import defaultdict
from collections.abc import AsyncGenerator, Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from subprocess import PIPE
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from pydantic import SecretStr, field_validator

from graphs.errors import Failure
from graphs.reading.formats import is_code, is_document
from graphs.settings.field_types import Names
from graphs.sources.connectors.contract import Connector, Entry, Options, Unavailable

_TIP = "refs/heads/indexed"
_FETCH = ("fetch", "--quiet", "--no-tags", "--filter=blob:none", "origin")
_SECONDS = 1800
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_SSH = re.compile(r"(?:ssh://)?[\w.-]+@([\w.-]+)(?::\d+/|[:/])(.+)")
_ADDRESS = re.compile(r"[^/\\:]{2,}:")  # a scheme or a host, and not a Windows drive
_BROWSER_PAGE = re.compile(r"(https?://[^/]+(?:/[^/]+){2,}?)(?:/-)?/(?:tree|blob)/")
_LIBRARIES = re.compile(r"(?:^|.*?/)(?:node_modules|_?vendor(?:ed)?|third[_-]party|Pods)/")


class GitOptions(Options):
    url: str | Path  # or the path of a repository on this machine
    token: SecretStr | None = None
    branch: str = ""  # by default, the repository's own
    paths: Names = ()  # folders or files; by default, all
    link: str = ""  # for a host other than GitHub or GitLab: an address with {commit} and {path}

    @field_validator("url")
    @classmethod
    def _is_a_repository(cls, given: str | Path) -> str | Path:
        if not _ADDRESS.match(url := str(given)):
            return Path(url)
        if url.startswith("http") and urlsplit(url).username:
            raise ValueError("must hold no name or password: give `token` instead")
        if page := _BROWSER_PAGE.match(url):
            raise ValueError(f"is a page of the repository. Give {page[1]}, `branch` and `paths`")
        return url.rstrip("/")


class Commit(NamedTuple):
    id: str
    author: str
    time: datetime


class Git(Connector[GitOptions]):
    """Keeps a clone with every commit, for dates and authors, but only the files that are read."""

    name = "git"
    options_type = GitOptions
    sync_seconds = 300

    async def check(self) -> str:
        return f"Its branch is at {(await self._remote_tip())[:7]}."

    async def entries(self) -> AsyncGenerator[Entry, None]:
        tip = await self._remote_tip()
        try:
            await self._update_clone(tip)
            blobs = await self._readable_files()
            await self._download(set(blobs.values()))
            sizes = await self._sizes(set(blobs.values()))
            commits = await self._last_commits(blobs)
        except Unavailable:
            shutil.rmtree(self._clone, ignore_errors=True)  # a kill can leave it locked for good
            raise
        for path, blob in blobs.items():
            if is_code(path) and not sizes[blob]:
                continue  # such as __init__.py, which nobody wants named as skipped
            commit = commits[path]
            yield Entry(
                id=path,
                path=path,
                version=blob,
                url=self._address(commit.id, path),
                author=commit.author,
                modified=commit.time,
                size=sizes[blob],
            )

    async def fetch(self, entry: Entry) -> bytes:
        data = await self._git("cat-file", "blob", entry.version)
        if data.startswith(_LFS_POINTER):
            raise Failure(f"{entry.path} is kept in Git LFS. Add a checkout as a folder source.")
        return data

    def link(self, url: str, place: str) -> str:
        lines = re.fullmatch(r"lines? (\d+)(?:\D(\d+))?", place)
        if not (lines and url.startswith("http")):
            return ""
        first, last = lines.groups()
        if not last:
            return f"{url}#L{first}"
        is_gitlab = "/-/blob/" in url
        return f"{url}#L{first}-{last}" if is_gitlab else f"{url}#L{first}-L{last}"

    @property
    def _clone(self) -> Path:
        return self.cache.resolve() / "clone.git"

    @property
    def _remote(self) -> str:
        url = self.options.url
        return url.resolve().as_uri() if isinstance(url, Path) else url

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.options.branch}" if self.options.branch else "HEAD"

    async def _remote_tip(self) -> str:
        listed = await self._git("ls-remote", "--", self._remote, self._ref, in_clone=False)
        tips = dict(line.split("\t")[::-1] for line in listed.decode().splitlines())
        if self._ref not in tips:
            what = f"no branch {self.options.branch}" if self.options.branch else "no commits"
            raise Unavailable(f"The repository has {what}.")
        return tips[self._ref]

    async def _update_clone(self, tip: str) -> None:
        if not self._clone.exists():
            await self._git("init", "--bare", "--quiet", str(self._clone), in_clone=False)
        await self._git("config", "remote.origin.url", self._remote)
        if tip.encode() not in await self._git("for-each-ref", _TIP):
            await self._git(*_FETCH, f"+{self._ref}:{_TIP}")

    async def _readable_files(self) -> dict[str, str]:
        """Return each file's blob by its path. Links and submodules have other modes."""
        paths = [path.strip("/") for path in self.options.paths]
        listed = await self._git("ls-tree", "-rz", _TIP, "--", *paths)
        rows = [row.split("\t", 1) for row in listed.decode(errors="replace").split("\0") if row]
        self.problems += [
            f"The repository has no {wanted}."
            for wanted in paths
            if not any(PurePosixPath(path).is_relative_to(wanted) for _, path in rows)
        ]
        files = {
            path: details.split()[2]
            for details, path in rows
            if details.startswith("100") and is_document(path)
        }
        for folder, held in _libraries(files).items():
            if not any(f"{wanted}/".startswith(folder) for wanted in paths):
                self.problems.append(f"{folder} is others' code. Name it in `paths` to read it.")
                for path in held:
                    del files[path]
        return files

    async def _download(self, blobs: set[str]) -> None:
        """Fetch the missing blobs in one request. Left to itself, git would ask for each singly."""
        listed = await self._git("rev-list", "--objects", "--missing=print", "--no-walk", _TIP)
        absent = {line[1:] for line in listed.decode(errors="replace").split() if line[0] == "?"}
        if missing := absent & blobs:
            # If we said which commits we have, the server would assume that we have their blobs.
            unsaid = ("-c", "fetch.negotiationAlgorithm=noop")
            await self._git(*unsaid, *_FETCH, "--stdin", stdin="\n".join(missing))

    async def _sizes(self, blobs: set[str]) -> dict[str, int]:
        listed = await self._git("cat-file", "--batch-check", stdin="\n".join(blobs))
        return {row[0]: int(row[2]) for row in map(str.split, listed.decode().splitlines())}

    async def _last_commits(self, blobs: dict[str, str]) -> dict[str, Commit]:
        """Return the newest commit that gave each file its present content, or else the tip."""
        options = ["--raw", "-z", "-c", "--root", "--no-renames", "--no-abbrev"]
        log = await self._git("log", *options, "--format=%x01%H %at %aN", _TIP)
        return await asyncio.to_thread(_last_commits_in, log.decode(errors="replace"), blobs)

    def _address(self, commit: str, path: str) -> str:
        """Return the link to a file at a commit, or "" if the repository has no website."""
        site = self._remote.removesuffix(".git")
        if ssh := _SSH.fullmatch(site):
            site = f"https://{ssh[1]}/{ssh[2]}"
        blob = "-/blob" if "gitlab" in urlsplit(site).netloc else "blob"
        pattern = self.options.link or (
            f"{site}/{blob}/{{commit}}/{{path}}" if site.startswith("http") else ""
        )
        return pattern.replace("{commit}", commit).replace("{path}", quote(path))

    async def _git(self, *arguments: str, stdin: str = "", in_clone: bool = True) -> bytes:
        command = ["git", *([f"--git-dir={self._clone}"] if in_clone else []), *arguments]
        starting = asyncio.create_task(
            asyncio.create_subprocess_exec(
                *command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=self._environment(),
                start_new_session=True,  # for `_kill`
            )
        )
        try:
            process = await asyncio.shield(starting)  # a cancelled start would end only git itself
            async with asyncio.timeout(_SECONDS):
                output, errors = await process.communicate(stdin.encode())
        except FileNotFoundError as error:
            raise Unavailable("A git source needs git 2.31 or later. Install it.") from error
        except TimeoutError as error:
            await _kill(process)
            raise Unavailable(f"git took more than {_SECONDS // 60} minutes.") from error
        except asyncio.CancelledError:
            await _kill(await starting)
            raise
        if process.returncode:
            cause = errors.decode(errors="replace").strip().partition("\n")[0]
            if "could not read Username" in cause:  # git would have asked for a password
                cause = "the host refused, or has no such repository"
            raise Unavailable(f"git failed: {cause.rstrip('.')}. Check the url and token.")
        return output

    def _environment(self) -> dict[str, str]:
        """Return git's environment. The token is here, since anyone can read a command line."""
        environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
        if self.options.token:
            pair = b64encode(f"x-access-token:{self.options.token.get_secret_value()}".encode())
            environment |= {
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": f"http.{self._remote}.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: Basic {pair.decode()}",
            }
        return environment


async def _kill(process: asyncio.subprocess.Process) -> None:
    """End git and its helpers. One that waits for a silent host would keep the pipes open."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()


def _libraries(paths: Collection[str]) -> dict[str, list[str]]:
    """Return the files of each folder of copied libraries.

    Most of them must be code, since a folder called `vendor` may also hold contracts.
    """
    folders = defaultdict(list)
    for path in paths:
        if folder := _LIBRARIES.match(path):
            folders[folder[0]].append(path)
    return {name: held for name, held in folders.items() if 2 * sum(map(is_code, held)) > len(held)}


def _last_commits_in(log: str, blobs: dict[str, str]) -> dict[str, Commit]:
    found: dict[str, Commit] = {}
    tip = None
    for record in log.split("\x01")[1:]:
        heading, _, changes = record.partition("\0")
        id_, seconds, author = heading.split(" ", 2)
        commit = Commit(id_, author, datetime.fromtimestamp(int(seconds), UTC))
        tip = tip or commit
        for blob, path in re.findall(r" (\w+) [A-Z]+\0([^\0]+)\0", changes):
            if blobs.get(path) == blob:
                found.setdefault(path, commit)
    return {path: found.get(path, tip) for path in blobs} if tip else {}
