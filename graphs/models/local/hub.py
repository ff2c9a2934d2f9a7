"""Listing a Hugging Face repository, and downloading from it with resume and a checksum."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import aiohttp

from graphs.errors import Failure
from graphs.models.settings import ModelSettings

FIRST_PAUSE = 1.0
_TRIES_WITHOUT_PROGRESS = 4
_NETWORK_FAULTS = (aiohttp.ClientError, TimeoutError)


class NotServed(Failure):
    """The repository is missing, private or gated."""


@dataclass(frozen=True)
class File:
    repository: str
    name: str
    size: int
    sha256: str | None

    def partial(self, folder: Path) -> Path:
        # Named after its content, so that a changed file never resumes from the old one's bytes.
        return folder / f"{self.name}.{(self.sha256 or str(self.size))[:16]}.part"

    def bytes_in(self, folder: Path) -> int:
        found = (path for path in (folder / self.name, self.partial(folder)) if path.exists())
        return next((path.stat().st_size for path in found), 0)


class Hub:
    def __init__(self, settings: ModelSettings) -> None:
        self._url = settings.hf_endpoint
        token = settings.hf_token
        self._headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}

    async def __aenter__(self) -> Self:
        timeout = aiohttp.ClientTimeout(connect=15, sock_read=120)
        self._http = aiohttp.ClientSession(timeout=timeout, trust_env=True)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def files(self, repository: str) -> list[File]:
        """The files at the top of the repository."""
        url = f"{self._url}/api/models/{repository}/tree/main"
        try:
            async with self._http.get(url, headers=self._headers) as response:
                _check(response, repository)
                entries = await response.json()
            return [
                File(repository, entry["path"], entry["size"], entry.get("lfs", {}).get("oid"))
                for entry in entries
                if entry["type"] == "file" and Path(entry["path"]).name == entry["path"]
            ]
        except (*_NETWORK_FAULTS, ValueError, KeyError, TypeError):
            raise Failure(
                "Could not reach Hugging Face to fetch the model. "
                "Check the network (and HF_ENDPOINT, if you set it), then try again."
            ) from None

    async def download(self, file: File, folder: Path, report: Callable[[int], None]) -> None:
        """`report` gets the count of this file's bytes that are on disk."""
        target, partial = folder / file.name, file.partial(folder)
        if target.exists() and target.stat().st_size == file.size:
            return
        target.unlink(missing_ok=True)
        partial.touch()
        failures = 0
        while (had := partial.stat().st_size) < file.size:
            try:
                await self._continue(file, partial, had, report)
            except _NETWORK_FAULTS:
                await asyncio.sleep(FIRST_PAUSE * 2**failures)
            failures = 0 if partial.stat().st_size > had else failures + 1
            if failures == _TRIES_WITHOUT_PROGRESS:
                raise Failure("The download keeps breaking off. Try again: it will resume.")
        if not await asyncio.to_thread(_is_intact, file, partial):
            partial.unlink()
            raise Failure(f"{file.name} arrived damaged and was thrown away. Try again.")
        partial.replace(target)

    async def _continue(
        self, file: File, partial: Path, had: int, report: Callable[[int], None]
    ) -> None:
        url = f"{self._url}/{file.repository}/resolve/main/{quote(file.name)}"
        headers = self._headers | {"Accept-Encoding": "identity"}
        if had:
            headers["Range"] = f"bytes={had}-"
        async with self._http.get(url, headers=headers) as response:
            _check(response, file.repository)
            # A mirror that ignores Range sends the file from its start.
            with partial.open("ab" if response.status == 206 else "wb") as out:
                async for chunk in response.content.iter_any():
                    await asyncio.to_thread(out.write, chunk)
                    report(out.tell())


def _check(response: aiohttp.ClientResponse, repository: str) -> None:
    if response.status in (401, 403, 404):
        raise NotServed(
            f"Hugging Face does not serve {repository} (HTTP {response.status}). "
            "Check LLM_MODEL; a private or gated repository also needs HF_TOKEN."
        )
    response.raise_for_status()


def _is_intact(file: File, path: Path) -> bool:
    if not file.sha256:
        return path.stat().st_size == file.size
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == file.sha256
