"""Takes the embedded model from absent to ready, and says where it has got to."""

import asyncio
import logging
import secrets
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from filelock import AsyncFileLock
from pydantic import SecretStr

from graphs.errors import Failure
from graphs.models.endpoints import Endpoint
from graphs.models.failures import ModelError
from graphs.models.local.child import Child
from graphs.models.local.download import ModelSource, fetch, locate
from graphs.models.local.hub import Hub
from graphs.models.local.status import Status
from graphs.settings.models import ModelSettings

log = logging.getLogger(__name__)

_NOT_INSTALLED = (
    "The embedded model needs the `local` extra: run `pip install '.[local]'` in Footnote's folder."
)
_LOAD_SECONDS = 600


class LocalModel:
    """The embedded model, with its download and its server's process."""

    def __init__(self, settings: ModelSettings, models_dir: Path, context_tokens: int) -> None:
        self._settings = settings
        self._context_tokens = context_tokens
        self._source: ModelSource | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._endpoint: Endpoint | None = None
        self._has_run = False
        self.pid: int | None = None
        try:
            self._source = locate(settings.llm_model, models_dir)
        except Failure as failure:
            self.status = Status("failed", error=str(failure))
            return
        self.status = Status("absent", self._source.largest_size)
        if not find_spec("xllamacpp"):
            self.status = replace(self.status, state="unavailable", error=_NOT_INSTALLED)

    @property
    def name(self) -> str:
        return self._source.name if self._source else self._settings.llm_model or ""

    @property
    def downloaded(self) -> bool:
        return bool(self._source and self._source.path.is_file())

    @property
    def usable(self) -> bool:
        """Whether a call would wait at most for loading. A model that crashed is loaded again."""
        return self._has_run or self.status.state == "loading"

    def start(self) -> None:
        """Fetch if need be, then serve, in the background. Does nothing if that is under way."""
        if not self._source or self.status.state not in ("absent", "failed"):
            return
        self.status = Status("loading" if self.downloaded else "downloading", self.status.size)
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._run(self._source, self._settled))

    async def ready(self) -> Endpoint:
        """Start, and wait until it serves. Raises `ModelError` if it cannot."""
        self.start()
        if self.status.busy:
            await self._settled.wait()
        if self.status.state != "ready" or not self._endpoint:
            raise ModelError(self.status.error or "The embedded model was shut down.")
        return self._endpoint

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
            self.status = Status("absent", self.status.size)

    async def _run(self, source: ModelSource, settled: asyncio.Event) -> None:
        try:
            if not self.downloaded:
                await self._fetch(source)
            await self._serve(source.path, settled)
        except Exception as error:
            reason = _reason(error)
            log.warning("%s", reason, exc_info=not isinstance(error, Failure | OSError))
            self.status = replace(self.status, state="failed", error=reason)
        finally:
            settled.set()

    async def _fetch(self, source: ModelSource) -> None:
        source.path.parent.mkdir(parents=True, exist_ok=True)
        # Another Footnote process may be fetching the same model; then this one waits for it.
        async with AsyncFileLock(source.path.with_suffix(".lock")), Hub(self._settings) as hub:
            if not self.downloaded:
                await fetch(hub, source, self._show)

    def _show(self, status: Status) -> None:
        before, self.status = self.status, status
        if (before.state, int(before.progress * 10)) != (status.state, int(status.progress * 10)):
            log.info("The embedded model is %s", status)

    async def _serve(self, path: Path, settled: asyncio.Event) -> None:
        self._show(Status("loading", self.status.size, 1))
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise Failure(f"{path.name} is not a GGUF model. Delete it, or check LLM_MODEL.")
        key = secrets.token_urlsafe()
        options = (
            f"--context={self._context_tokens}",
            f"--threads={self._settings.llm_threads or 0}",
        )
        async with Child("serve", str(path), *options, secret=key) as child:
            self.pid = child.pid
            # Imported by the first call instead, this would stall the event loop for a second.
            await asyncio.to_thread(import_module, "graphs.models.providers.openai")
            async with asyncio.timeout(_LOAD_SECONDS):
                address = await child.next_report()
            self._endpoint = Endpoint("local", f"{address}/v1", SecretStr(key))
            self._has_run = True
            self._show(replace(self.status, state="ready"))
            settled.set()
            while True:  # Until the child ends, which raises.
                await child.next_report()


def _reason(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"The embedded model's files could not be used: {error.strerror}. Check DATA_DIR."
    return f"The embedded model could not start ({type(error).__name__}). The log has the details."
