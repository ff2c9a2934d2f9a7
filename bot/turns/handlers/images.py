"""The images and scans among a message's files go to a model that can see."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.turns.handlers.attachments import Json, ReadAttachments, numbered_names
from bot.turns.run import Run
from graphs.attachments import File
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Working
from graphs.models import ModelError
from graphs.models.usage import metered
from graphs.sources.files import attach, attached
from graphs.sources.seeing import CALLS_AT_ONCE, NotSeen, attach_with_images

MOST_OVERHEARD = 3  # the latest are read at once, and older ones when the model asks


async def read_images(
    run: Run,
    result: ReadAttachments,
    sent: Sequence[Json],
    overheard: Sequence[Json],
    context: Context,
    *,
    is_sum: bool,
) -> None:
    """Turn `result.with_images` into files or problems. A fault that may pass is raised."""
    if not result.with_images:
        return
    sent_ids = {file["id"] for file in sent}
    files = await _named_apart(run, result.with_images, overheard, context)
    earlier = [file.id for file in files if file.id not in sent_ids]
    # A bare sum takes no model call, so its images wait.
    wanted = set() if is_sum else {*sent_ids, *earlier[-MOST_OVERHEARD:]}
    slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def read(file: File) -> File | Failure:
        if why := context.models.why_blind:
            return NotSeen(why)
        if file.id in wanted:
            run.progress.trail.add(Working(label="Reading images", detail=file.name))
        try:
            return await attach_with_images(file, context, slots, read=file.id in wanted)
        except Failure as failure:
            return failure

    outcomes = await asyncio.gather(*(metered(read(file), run.meter) for file in files))
    for file, outcome in zip(files, outcomes, strict=True):
        if isinstance(outcome, ModelError) and outcome.passing:
            raise outcome
        if isinstance(outcome, File):
            result.files.append(outcome)
            if outcome.doubt:
                result.problems.append(outcome.doubt)
        elif file.text:
            await attach(context.database, context.thread, file)
            result.files.append(file)
            pages = ", ".join(str(image.page) for image in file.images)
            result.problems.append(
                f"I read the text of {file.name}, but not its scanned pages ({pages}). {outcome}"
            )
        elif file.id in sent_ids or not is_sum:
            if file.id in sent_ids:
                result.unseen.append(file)
            what = f"{file.name}, which is a scan" if file.images[0].page else file.name
            result.problems.append(f"I cannot see {what}. {outcome}")


async def _named_apart(
    run: Run, files: list[File], overheard: Sequence[Json], context: Context
) -> list[File]:
    """Give each image a name of its own, since Slack calls every pasted one image.png.

    Someone else's image is named for them too, so that a question can speak of "Bob's".
    """
    names = {file.id: file.name for file in await attached(context.database, context.thread)}
    posters = {
        f["id"]: f["user"] for f in overheard if f.get("user") not in (None, context.asker.id)
    }
    people = await run.bot.people.names(list(posters.values()))
    for file in files:
        if file.id not in names and not file.images[0].page:
            poster = people.get(posters.get(file.id, ""))
            options = (
                f"{name} from {poster}" if poster else name for name in numbered_names(file.name)
            )
            names[file.id] = next(name for name in options if name not in names.values())
    return [replace(file, name=names.get(file.id, file.name)) for file in files]
