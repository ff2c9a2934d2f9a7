"""Lists and downloads the files of a Hugging Face repository, through huggingface_hub."""

import asyncio
import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from graphs.errors import Failure
from graphs.resources.retries import PassingFault, retrying
from graphs.settings.models import ModelSettings

T = TypeVar("T")

PAUSES = (1.0, 2.0, 4.0)  # between tries that add nothing to a file
_SILENT_SECONDS = 30
_CHUNK_BYTES = 2**18

# The commits at which the models that Footnote chooses are downloaded.
_PINNED = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "ggml-org/SmolLM3-3B-GGUF": "4965cb60b150737b68a0408c36aeefb65078f894",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
}


class NotServed(Failure):
    """The repository is missing, private or gated."""


@dataclass(frozen=True)
class HubFile:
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
    """A client for the Hugging Face hub.

    Use as `async with Hub(settings) as hub`. Leaving it stops any download.
    """

    def __init__(self, settings: ModelSettings) -> None:
        self._url = settings.hf_endpoint
        self._token = settings.hf_token.get_secret_value() if settings.hf_token else ""
        self._is_closed = threading.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_closed.set()

    async def files(self, repository: str) -> list[HubFile]:
        """Return the files at the top of the repository."""
        try:
            return await _in_background(lambda: self._list(repository))
        except Exception as error:
            _check_served(error, repository)
            raise Failure(
                "Could not reach Hugging Face to fetch the model. "
                "Check the network (and HF_ENDPOINT, if you set it), then try again."
            ) from None

    async def download(self, file: HubFile, folder: Path, report: Callable[[int], None]) -> None:
        """Download a file into `folder`, or finish it. `report` gets the bytes that are on disk."""
        target, partial = folder / file.name, file.partial(folder)
        if target.exists() and target.stat().st_size == file.size:
            return
        target.unlink(missing_ok=True)
        partial.touch()
        loop = asyncio.get_running_loop()

        def advance(done: int) -> None:
            if self._is_closed.is_set():
                raise asyncio.CancelledError
            loop.call_soon_threadsafe(report, done)

        async def get_past(had: int) -> None:
            """Fetch the rest. A connection that breaks off is no fault if the file has grown."""
            try:
                await _in_background(lambda: self._resume(file, partial, advance))
            except Exception as error:
                _check_served(error, file.repository)
                if isinstance(error, OSError) and error.errno:  # The disk's fault, not the hub's.
                    raise
            if partial.stat().st_size <= had:
                raise PassingFault("the file did not grow")

        try:
            while (had := partial.stat().st_size) < file.size:
                await retrying(PAUSES, 0)(get_past, had)
        except PassingFault:
            raise Failure("The download keeps breaking off. Try again: it will resume.") from None
        if not await _in_background(lambda: _is_intact(file, partial)):
            partial.unlink()
            raise Failure(f"{file.name} arrived damaged and was thrown away. Try again.")
        partial.replace(target)

    def _list(self, repository: str) -> list[HubFile]:
        from huggingface_hub import get_session

        # `list_repo_tree` has no time-out, and fails on a mirror that leaves out a field.
        name, revision = split_revision(repository)
        url = f"{self._url}/api/models/{name}/tree/{revision}"
        response = get_session().get(url, headers=self._headers(), timeout=_SILENT_SECONDS)
        return [
            HubFile(repository, entry["path"], entry["size"], entry.get("lfs", {}).get("oid"))
            for entry in response.raise_for_status().json()
            if entry["type"] == "file" and Path(entry["path"]).name == entry["path"]
        ]

    def _headers(self) -> dict[str, str]:
        # The library's own headers come with a call to the public hub, whatever HF_ENDPOINT says.
        return {"Authorization": f"Bearer {self._token}"} if self._token else {}

    def _resume(self, file: HubFile, partial: Path, advance: Callable[[int], None]) -> None:
        """Add to the partial file. `hf_hub_download` would start afresh after every restart."""
        from huggingface_hub import get_session, hf_hub_url

        repository, revision = split_revision(file.repository)
        url = hf_hub_url(repository, file.name, revision=revision, endpoint=self._url)
        headers = self._headers() | {"Accept-Encoding": "identity"}
        if had := partial.stat().st_size:
            headers["Range"] = f"bytes={had}-"
        with get_session().stream("GET", url, headers=headers, timeout=_SILENT_SECONDS) as response:
            is_resumed = response.raise_for_status().status_code == 206  # a mirror may not
            with partial.open("ab" if is_resumed else "wb") as out:
                for chunk in response.iter_bytes(_CHUNK_BYTES):
                    out.write(chunk)
                    advance(out.tell())


async def _in_background(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but Ctrl-C need not wait for a stalled connection."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _check_served(error: Exception, repository: str) -> None:
    """Raise `NotServed` if the error says that the repository is missing, private or gated."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        raise NotServed(
            f"Hugging Face does not serve {repository} (HTTP {status}). "
            "Check LLM_MODEL; a private or gated repository also needs HF_TOKEN."
        ) from None


def _is_intact(file: HubFile, path: Path) -> bool:
    if not file.sha256:
        return path.stat().st_size == file.size
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == file.sha256


def split_revision(name: str) -> tuple[str, str]:
    """Return the repository and revision of `owner/model` or `owner/model@revision`."""
    repository, _, revision = name.partition("@")
    return repository, revision or _PINNED.get(repository, "main")
