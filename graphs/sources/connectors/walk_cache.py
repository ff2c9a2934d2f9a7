"""What a connector keeps when it has to open each page to learn which pages follow."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class WalkCache:
    """A note on each page from sync to sync, and its body from the listing until it is fetched."""

    def __init__(self, folder: Path) -> None:
        self._notes, self._bodies = folder / "notes", folder / "bodies"
        for each in (self._notes, self._bodies):
            each.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        shutil.rmtree(self._bodies, ignore_errors=True)

    def note(self, page: str) -> dict[str, Any]:
        """Return what was last kept, or nothing if a kill cut it short."""
        try:
            return dict(json.loads((self._notes / _file_name(page)).read_bytes()))
        except (OSError, ValueError):
            return {}

    def keep(self, page: str, note: dict[str, Any], body: bytes) -> None:
        (self._bodies / _file_name(page)).write_bytes(body)
        (self._notes / _file_name(page)).write_text(json.dumps(note), "utf-8")

    def body(self, page: str) -> bytes | None:
        file = self._bodies / _file_name(page)
        return file.read_bytes() if file.exists() else None

    def forget_all_but(self, pages: Iterable[str]) -> None:
        kept = set(map(_file_name, pages))
        for file in self._notes.iterdir():
            if file.name not in kept:
                file.unlink()


def _file_name(page: str) -> str:
    return hashlib.sha256(page.encode()).hexdigest()
