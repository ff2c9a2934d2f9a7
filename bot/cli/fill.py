"""`footnote fill`."""

import asyncio
from functools import partial
from hashlib import blake2s
from pathlib import Path

from bot.cli.terminal.output import printable, wait_for_model
from bot.cli.terminal.session import TerminalSession, conversation_in, in_terminal
from bot.engine import Engine
from graphs.assistant.conversation import Conversation, Outcome
from graphs.assistant.extras import Handoff
from graphs.assistant.state import answer_in, question
from graphs.attachments import read_file
from graphs.errors import Failure
from graphs.events import Answer
from graphs.models.usage import Meter
from graphs.reading.workers import in_worker
from graphs.sources.files import attach

_REQUEST = "Fill this in."


def fill_file(file: Path, output: Path, column: str) -> bool:
    """Write the filled questionnaire to `output`. Return False if it was cut short."""
    try:
        data = file.read_bytes()
    except OSError as error:
        raise Failure(f"Cannot read {file}: {error.strerror}.") from None
    if output.is_dir() or not output.parent.is_dir():
        raise Failure(f"Cannot write {output}. Name a file in a folder that exists.")
    if output.suffix.lower() != file.suffix.lower():
        raise Failure(f"The filled file keeps its format, so end --output in {file.suffix}.")
    if output.exists() and output.samefile(file):
        raise Failure("--output is the questionnaire itself. Name another file.")
    answer = in_terminal(partial(_fill, file.name, data, column), needs_threads=False)
    if not answer.attachments:
        raise Failure(printable(answer.text))
    try:
        output.write_bytes(answer.attachments[0].content)
    except OSError as error:
        raise Failure(f"Cannot write {output}: {error.strerror}.") from None
    print(printable("\n".join([answer.text, "", *answer.small_print, f"Saved {output}"])))
    return not answer.retryable


async def _fill(name: str, data: bytes, column: str, engine: Engine) -> Answer:
    """Fill the file in a thread that is named for it, so that a second run goes on from there."""
    thread = f"fill-{blake2s(repr((name, column)).encode() + data, digest_size=6).hexdigest()}"
    session = TerminalSession(engine, thread, is_attended=False)
    file = await in_worker(read_file, thread, name, f"file:{name}", data, name=name)
    await session.list_as(f"Fill in {name}")
    await attach(engine.context.database, thread, file)
    await wait_for_model(engine.context.models)

    async def start(conversation: Conversation, key: str) -> Outcome:
        await conversation.wrap_up()
        for last in (await conversation.messages())[-1:]:
            if (answer := answer_in(last)) and answer.retryable:
                return await conversation.again(key)
        named = {"id": file.id, "name": name, "url": file.url, "layout": ""}
        handoff = Handoff(name="row_by_row", brief={"column": column})
        asked = question(key, _REQUEST, handoff=handoff, files=[named])
        return await conversation.ask(key, [asked])

    try:
        return await session.through_pauses(start, Meter())
    except asyncio.CancelledError:  # Ctrl-C
        if done := await conversation_in(engine, thread).wrap_up():
            return done
        raise
