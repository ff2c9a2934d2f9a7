"""Reading questions and decisions from standard input."""

import asyncio
import json
import sys
import threading

from bot.cli.terminal.output import aside
from graphs.events import Choice, Decision, Pause
from graphs.timeline.state_text import listed


async def read_line(prompt: str = "") -> str | None:
    """Return the next line, or None at the end of input.

    A daemon thread reads it, so that Ctrl-C need not wait for Enter.
    """
    print(prompt, end="", file=sys.stderr, flush=True)
    loop = asyncio.get_running_loop()
    lines = asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered: a buffer's lock, held by this thread, would abort the interpreter's exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            line = stdin.readline()
        if not loop.is_closed():
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    data = await lines.get()
    return data.decode("utf-8-sig", errors="replace").strip() if data else None


async def ask_person(pause: Pause) -> Decision | None:
    """Show a pause and return the person's decision, or None if the input ends first."""
    aside("\n".join(filter(None, [pause.title, pause.text, pause.heading])))
    if pause.kind == "approval":
        aside(json.dumps(pause.arguments, ensure_ascii=False, indent=2))
    elif pause.kind == "step" and pause.arguments:
        aside(listed(pause.arguments, pause.form))
    choices = _choices(pause)
    while (said := await read_line(f"{' / '.join(choices)}? ")) is not None:
        word, _, rest = said.partition(" ")
        choice = _chosen(word.lower(), choices, pause)
        if choice == "edit":
            if (arguments := await _edited(pause, rest)) is not None:
                return Decision(choice="edit", arguments=arguments)
        elif choice:
            return Decision(choice=choice, reason=rest)
    return None


def _choices(pause: Pause) -> dict[str, Choice]:
    if pause.kind == "approval":
        return {"approve": "approve", "edit": "edit", "reject [reason]": "reject"}
    if pause.kind == "step":
        return {"continue": "continue", "edit": "edit", "run to end": "finish", "stop": "reject"}
    if pause.finish:
        return {"continue": "continue", pause.finish.lower(): "finish"}
    return {"continue": "continue", "stop": "reject"}


def _chosen(word: str, choices: dict[str, Choice], pause: Pause) -> Choice | None:
    """Return the choice that a word stands for: yes, no, or the start of the choice's name."""
    if word in ("y", "yes"):
        return next(iter(choices.values()))
    if word in ("n", "no"):
        return "finish" if pause.finish else "reject"
    named = (choice for name, choice in choices.items() if name.startswith(word))
    return next(named, None) if word else None


async def _edited(pause: Pause, given: str) -> dict[str, object] | None:
    """Return the pause's arguments with these changes, or say what is wrong and return None."""
    if not given:
        aside(json.dumps(pause.arguments, ensure_ascii=False))
        given = await read_line("Changes, as a JSON object: ") or ""
    try:
        arguments = {**pause.arguments, **json.loads(given)}
    except (ValueError, TypeError):
        aside('That is not a JSON object. Write it like {"a": 5}.')
        return None
    from bot.views.form_values import explain, schema_errors  # slow to load

    errors = schema_errors(pause.form, arguments)
    for error in errors:
        aside(explain(error, f"“{error.path[0]}”" if error.path else "The object"))
    return None if errors else arguments
