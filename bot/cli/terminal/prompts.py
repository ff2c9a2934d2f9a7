"""Reading questions and decisions from standard input."""

import asyncio
import json
import sys
import threading

from bot.cli.terminal.output import aside
from graphs.events import Choice, Decision, Pause
from graphs.timeline.wording import listed


async def read_line(prompt: str = "") -> str | None:
    """None at the end of input. A daemon thread reads, so that Ctrl-C need not wait for Enter."""
    print(prompt, end="", file=sys.stderr, flush=True)
    loop = asyncio.get_running_loop()
    lines = asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered: a buffer's lock, held by this thread, would abort the interpreter's exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
            lines_read = stdin.readline()
        if not loop.is_closed():
            loop.call_soon_threadsafe(lines.put_nowait, lines_read)

    threading.Thread(target=read, daemon=True).start()
    data = await lines.get()
    return data.decode("utf-8-sig", errors="replace").strip() if data else None


async def ask_person(pause: Pause) -> Decision | None:
    """None if the input ends first."""
    aside("\n".join(filter(None, [pause.title, pause.text, pause.heading])))
    if pause.kind == "approval":
        aside(json.dumps(pause.arguments, ensure_ascii=False, indent=2))
    elif pause.kind == "step" and pause.arguments:
        aside(listed(pause.arguments, pause.form))
    choices = _choices(pause)
    while (said := await read_line(f"{' / '.join(choices)}? ")) is not None:
        word, _, rest = said.partition(" ")
        word = {"y": next(iter(choices)), "yes": next(iter(choices))}.get(
            word.lower(), word.lower()
        )
        match next(
            (choice for name, choice in choices.items() if word and name.startswith(word)), None
        ):
            case "edit":
                if (arguments := await _edited(pause, rest)) is not None:
                    return Decision(choice="edit", arguments=arguments)
            case None:
                if word in ("n", "no"):
                    return Decision(choice="finish" if pause.finish else "reject")
            case choice:
                return Decision(choice=choice, reason=rest)
    return None


def _choices(pause: Pause) -> dict[str, Choice]:
    if pause.kind == "approval":
        return {"approve": "approve", "edit": "edit", "reject [reason]": "reject"}
    if pause.kind == "step":
        return {"continue": "continue", "edit": "edit", "run to end": "finish", "stop": "reject"}
    last: dict[str, Choice] = (
        {pause.finish.lower(): "finish"} if pause.finish else {"stop": "reject"}
    )
    return {"continue": "continue", **last}


async def _edited(pause: Pause, given: str) -> dict[str, object] | None:
    if not given:
        aside(json.dumps(pause.arguments, ensure_ascii=False))
        given = await read_line("Changes, as a JSON object: ") or ""
    try:
        arguments = {**pause.arguments, **json.loads(given)}
    except (ValueError, TypeError):
        aside('That is not a JSON object. Write it like {"a": 5}.')
        return None
    from jsonschema import Draft202012Validator

    errors = [error.message for error in Draft202012Validator(pause.form).iter_errors(arguments)]
    for error in errors:
        aside(error)
    return None if errors else arguments
