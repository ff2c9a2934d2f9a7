"""A message's files become sources of its thread or go to a plugin's importer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from os import SEEK_END
from pathlib import PurePosixPath
from typing import IO, Any

from bot.slack.api import SlackApi
from bot.slack.files import download, is_canvas, is_recording, name_of, transcript_of
from bot.slack.message_text import PASTED_TABLE
from graphs.attachments import File, read_attachment
from graphs.context import Context
from graphs.errors import Failure
from graphs.plugins.contract import FileImporter
from graphs.plugins.registry import plugins_on
from graphs.reading.workers import in_worker
from graphs.sources.files import attach, attached
from graphs.sources.passages import FILE

MOST_FILES = 10
MOST_BYTES = 20_000_000
Json = dict[str, Any]
OPENING_BYTES = 16_384


@dataclass
class ReadAttachments:
    files: list[File] = field(default_factory=list)
    receipts: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    with_images: list[File] = field(default_factory=list)  # not yet stored: see `images`
    unseen: list[File] = field(default_factory=list)  # those sent that no model could read


async def read_attachments(
    slack: SlackApi, sent: Sequence[Json], overheard: Sequence[Json], context: Context
) -> ReadAttachments:
    """Read the files sent with a question, and as many as fit of those posted before it.

    Among the earlier files, documents come before images, and later files before older ones.
    """
    result = ReadAttachments()
    ranked = sorted(overheard, key=lambda file: not _is_image(file))
    room = max(MOST_FILES - len(sent), 0)
    sent = _named_apart(sent)
    for file in [*(ranked[-room:] if room else []), *sent[:MOST_FILES]]:
        name = name_of(file)
        try:
            await _read_one(slack, file, context, result, is_sent=file in sent)
        except Failure as failure:
            cause = str(failure)
            result.problems.append(cause if name in cause else f"{name}: {cause}")
    if len(sent) > MOST_FILES:
        result.problems.append(f"I read {MOST_FILES} files of a message. Send the rest in another.")
    return result


def numbered_names(name: str) -> Iterator[str]:
    """Yield `a.csv`, `a_2.csv`, `a_3.csv` and so on."""
    suffix = PurePosixPath(name).suffix
    return chain([name], (f"{name.removesuffix(suffix)}_{n}{suffix}" for n in count(2)))


def _named_apart(sent: Sequence[Json]) -> list[Json]:
    """Number a message's files that share a name. Images and tables are named later."""
    named: list[Json] = []
    for file in sent:
        if "name" in file and "content" not in file and not _is_image(file):
            taken = {other.get("name") for other in named}
            file = file | {"name": next(n for n in numbered_names(file["name"]) if n not in taken)}
        named.append(file)
    return named


def _is_image(file: Json) -> bool:
    return str(file.get("mimetype")).startswith("image/")


async def _read_one(
    slack: SlackApi, file: Json, context: Context, result: ReadAttachments, *, is_sent: bool
) -> None:
    if "content" in file:
        name = await _name_for_table(file["id"], context)
        await _keep(file, name, file["content"].encode(), context, result)
        return
    if file.get("file_access") == "check_file_info":  # how Slack Connect announces a file
        file = (await slack.attempt("files.info", file=file["id"]) or {}).get("file", file)
    name = name_of(file)
    if name.lower().endswith((".heic", ".heif")) and (preview := file.get("thumb_1024")):
        # HEIC's decoders are not permissively licensed, but Slack has made a JPEG of it.
        file = {**file, "url_private_download": preview, "size": 0}
        if is_sent:
            result.problems.append(f"{name} is HEIC, so I used Slack's smaller preview of it.")
    importers = importers_for(name, context)
    # Only the message that brings a file imports it: since then its data may have been deleted.
    if not is_sent and any(importer.recognises is None for importer in importers):
        return
    if is_recording(file) and not importers:
        if is_sent or file.get("transcription"):
            await _keep(file, name, (await transcript_of(slack, file)).encode(), context, result)
        return
    limit = max([MOST_BYTES, *size_limits(importers, context)])
    with await download(slack, file, limit) as content:
        if importer := importer_of(content, importers):
            if is_sent:
                await _import(importer, file, content, context, result)
            return
        data = content.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise Failure(f"{name} is over {MOST_BYTES // 10**6} MB, which is the limit.")
    await _keep(file, name, b"<!doctype html>" + data if is_canvas(file) else data, context, result)


async def _import(
    importer: FileImporter,
    file: Json,
    content: IO[bytes],
    context: Context,
    result: ReadAttachments,
) -> None:
    if importer.refusal_in_channels and not context.place.direct:
        raise Failure(importer.refusal_in_channels)
    if content.seek(0, SEEK_END) > importer.max_bytes:
        raise Failure(f"It is over {importer.max_bytes / 10**6:g} MB, which is the limit.")
    content.seek(0)
    imported = await importer.read(content, context)
    result.receipts += imported.receipt
    if imported.markdown:
        await _keep(file, f"{name_of(file)}.md", imported.markdown.encode(), context, result)
    elif not imported.receipt:
        result.receipts.append(f"Read {name_of(file)}.")


async def _keep(
    file: Json, name: str, data: bytes, context: Context, result: ReadAttachments
) -> None:
    """Parse a file and attach it to the thread. One with images is left for `read_images`."""
    url = file.get("permalink") or FILE + name  # a pasted table has no link, yet is its own source
    read = await in_worker(read_attachment, file["id"], name, url, data, name=name)
    if read.images:
        result.with_images.append(read)
        return
    await attach(context.database, context.thread, read)
    result.files.append(read)
    if read.doubt:
        result.problems.append(read.doubt)


async def _name_for_table(id: str, context: Context) -> str:
    """Return a free name for a pasted table, since a file replaces another of the same name."""
    taken = {
        file.name for file in await attached(context.database, context.thread) if file.id != id
    }
    return next(name for name in numbered_names(PASTED_TABLE) if name not in taken)


def importers_for(name: str, context: Context) -> list[FileImporter]:
    """Return the importers that may take a file of this name, a later plugin's first."""
    plugins = reversed(plugins_on(context.settings))
    return [each for plugin in plugins for each in plugin.importers if each.matches(name)]


def size_limits(importers: Sequence[FileImporter], context: Context) -> list[int]:
    """Return the size limits of those importers that take files in this place."""
    is_direct = context.place.direct
    return [each.max_bytes for each in importers if is_direct or not each.refusal_in_channels]


def importer_of(content: IO[bytes], importers: Sequence[FileImporter]) -> FileImporter | None:
    """Return the first importer that takes the file, now that its content is known."""
    opening = content.read(OPENING_BYTES)
    content.seek(0)
    return next((i for i in importers if i.recognises is None or i.recognises(opening)), None)
