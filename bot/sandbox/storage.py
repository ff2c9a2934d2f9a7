"""Keeps a workspace's conversations in one JSON file, with uploads in a folder beside it."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path

from bot.sandbox.workspace import LocalChannel, LocalWorkspace
from graphs.errors import Failure

SAVE_AFTER_SECONDS = 0.2


class Storage:
    def __init__(self, path: Path, workspace: LocalWorkspace) -> None:
        self._path, self._workspace = path, workspace
        self._uploads = path.with_name(f"{path.stem}-files")
        self._due: asyncio.TimerHandle | None = None

    def open(self) -> None:
        """Load what was saved, and save every change from now on."""
        try:
            self._uploads.mkdir(parents=True, exist_ok=True)
            if self._path.exists():
                self._load(self._path.read_text(encoding="utf-8"))
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise Failure(
                f"The sandbox's conversations in {self._path} cannot be read ({error}). "
                "Move that file away to start with an empty workspace."
            ) from error
        self._workspace.watchers.append(self._save_soon)

    def close(self) -> None:
        self._workspace.watchers.remove(self._save_soon)
        if self._due:
            self._due.cancel()
            self._save()

    def _load(self, text: str) -> None:
        workspace = self._workspace
        # Links to files and messages name the port, which may differ from last time.
        saved = json.loads(text.replace(f"{json.loads(text)['url']}/", f"{workspace.url}/"))
        workspace.users |= saved["users"]
        workspace.channels |= {each["id"]: LocalChannel(**each) for each in saved["channels"]}
        workspace.notes |= saved["notes"]
        workspace.files |= saved["files"]
        workspace.contents |= {path.name: path.read_bytes() for path in self._uploads.iterdir()}
        for message in saved["messages"]:
            workspace.put(message)

    def _save_soon(self) -> None:
        self._due = self._due or asyncio.get_running_loop().call_later(
            SAVE_AFTER_SECONDS, self._save
        )

    def _save(self) -> None:
        self._due = None
        workspace = self._workspace
        for id, content in workspace.contents.items():
            if not (self._uploads / id).exists():
                (self._uploads / id).write_bytes(content)
        saved = {
            "url": workspace.url,
            "users": workspace.users,
            "channels": [asdict(channel) for channel in workspace.channels.values()],
            "messages": [each for held in workspace.messages.values() for each in held.values()],
            "notes": workspace.notes,
            "files": workspace.files,
        }
        draft = self._path.with_suffix(".tmp")
        draft.write_text(json.dumps(saved), encoding="utf-8")
        draft.replace(self._path)
