"""Log lines that name their thread and turn, and hold no secret or message text."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from bot.settings import Settings

turn: ContextVar[str] = ContextVar("turn", default="")
OURS = ("bot", "graphs")


class LogFormatter(logging.Formatter):
    def __init__(self, settings: Settings, *, as_json: bool) -> None:
        super().__init__()
        self._settings, self._as_json = settings, as_json

    def format(self, record: logging.LogRecord) -> str:
        in_full = self._settings.log_level == "debug"
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if not in_full and record.name.partition(".")[0] not in OURS:
            # Libraries append payloads to their messages.
            line["message"] = line["message"].partition("{")[0].partition("\n")[0][:200]
        if current := turn.get():
            line["thread"], line["turn"] = current.rpartition(":")[0], current
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own words often quote its input.
            frames = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
            line["error"] = self.formatException(record.exc_info) if in_full else frames
        for name in line.keys() & {"message", "error"}:
            line[name] = self._settings.without_secrets(line[name])
        if self._as_json:
            return json.dumps(line, ensure_ascii=False)
        where = f" [{current}]" if current else ""
        text = f"{line['time'][11:19]} {line['level']}{where} {line['message']}"
        return "\n".join(filter(None, [text, line.get("error")]))


def configure(settings: Settings, level: str = "") -> None:
    """Send the log to standard error. `level` overrides LOG_LEVEL, unless that is `debug`."""
    handler = logging.StreamHandler()
    as_json = settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()
    handler.setFormatter(LogFormatter(settings, as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    if not level or settings.log_level == "debug":
        level = settings.log_level
    for name in OURS:
        logging.getLogger(name).setLevel(level.upper())
