"""A bare sum, answered without the engine, whose libraries take seconds to load.

Its thread can still be continued, listed and forgotten: the sum waits in a file, and the next
command that needs earlier threads first runs it through the graph.
"""

from pathlib import Path
from secrets import token_hex

from bot.cli.terminal.output import aside, show_answer, show_json
from bot.settings import Settings
from bot.store.backend.disk import make_data_dir
from graphs.errors import Failure
from graphs.events import Answer
from graphs.tools.arithmetic import calculate, is_expression

_FOLDER = "sums"


def new_thread() -> str:
    return f"t-{token_hex(4)}"


def answer_sum(settings: Settings, text: str, *, as_json: bool) -> bool:
    """Answer a bare sum in a new thread. Return False if the engine must, and print nothing."""
    if settings.approve_tools or not is_expression(text):
        return False
    thread, folder = new_thread(), settings.data_dir / _FOLDER
    try:
        result = calculate(text)
        make_data_dir(settings)
        folder.mkdir(exist_ok=True)
        (folder / thread).write_text(text, encoding="utf-8")
    except (Failure, OSError):
        return False  # the engine words the failure
    notes = [result.note] if result.note else []
    answer = Answer(text=f"**{result.value}**", calculations=[result.line], notes=notes)
    if as_json:
        show_json(answer, None, thread, folder)
    else:
        show_answer(answer, folder)
        aside(f"Thread: {thread}")
    return True


def waiting_sums(settings: Settings) -> list[Path]:
    """Return the files of the sums that have no thread yet. Each is named after its thread."""
    return list((settings.data_dir / _FOLDER).glob("t-*"))
