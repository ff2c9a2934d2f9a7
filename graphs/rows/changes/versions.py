"""Finds and reads the two versions that a question is about."""

import re
from collections.abc import Sequence

from graphs.attachments import File
from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.formats import TABLES, suffix_of
from graphs.reading.layout import CUT_SHORT, marker
from graphs.rows.changes.differences import Version
from graphs.sources.approval import Round, ask_permit
from graphs.sources.files import EARLIER, file_called
from graphs.sources.open import MAX_FILE_CHARS, document_called, open_source
from graphs.sources.passages import FILE
from graphs.text.links import is_web_link

WHICH = "Attach the two versions, or name them: “What changed between OLD.pdf and NEW.docx?”"
_NAME = r"[“\"`]?([^“”\"`]+?\.[a-z]{2,4})[”\"`]?"
_WORDING = re.compile(
    rf"(?:what(?:'s|’s| has)? changed|redline)[?.]?"
    rf"|(?:what(?:'s|’s| has)? changed (?:between|from)|compare|redline) {_NAME}"
    rf" (?:and|to|with|against) {_NAME}[?.]?",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"[\d.]+\w*$|\d+")  # a file name's numbers and its suffix
_OF_ONE_PLACE = ("text", "section", "place", "link", "kind", "edited_by", "original")


def recognises(question: str) -> bool:
    """Return True for the documented wordings, which need no model."""
    return bool(_WORDING.fullmatch(question.strip()))


async def names_for(
    question: str, old: str, new: str, files: Sequence[str], context: Context
) -> tuple[str, str]:
    """Return the old and the new version's names: those given, or the thread's latest.

    `files` has the newest first. In a numbered series, the lower number is the old one.
    """
    if not (old or new) and (asked := _WORDING.fullmatch(question.strip())):
        old, new = asked.groups("")
    if old and new:
        return (old + EARLIER if old == new else old), new
    others = [name for name in files if name not in (old, new)]
    if old and others:
        return old, others[0]
    if old or not (new or others):
        raise Failure(WHICH)
    is_named, new = bool(new), new or others.pop(0)
    if await file_called(context.database, context.thread, new + EARLIER):
        return new + EARLIER, new
    if not others:
        raise Failure(WHICH)
    old = others[0]
    is_a_series = _NUMBERING.sub("", old) == _NUMBERING.sub("", new)
    if is_a_series and not is_named and _numbers(new) < _numbers(old):
        return new, old
    return old, new


async def open_versions(names: Sequence[str], context: Context) -> list[Version]:
    """Read each version. It pauses first if reading what is not attached needs approval."""
    files = {
        name: await file_called(context.database, context.thread, name.removeprefix(FILE))
        for name in names
    }
    if elsewhere := [name for name in names if not files[name]]:
        clearance = await ask_permit(Round(addresses=elsewhere), context)
        if clearance.refusal:
            raise Failure(clearance.refusal)
        context = context.with_permit(clearance.permit)
    return [
        _of_file(file) if (file := files[name]) else await _of_source(name, context)
        for name in names
    ]


async def _of_source(name: str, context: Context) -> Version:
    """Read an indexed document that the asker may see, or a web page."""
    is_address = is_web_link(name) or name.startswith("doc:")
    address = name if is_address else await document_called(name, context)
    found = await open_source(address or f"doc:{name}", context)
    if not found.passages:
        why = " ".join(found.problems) if is_web_link(name) else ""
        raise Failure(why or f"I found no file or document called “{name}”. {WHICH}")
    _require_whole(name, "".join(passage["text"] for passage in found.passages))
    source = found.passages[0].copy()
    for key in _OF_ONE_PLACE:
        source.pop(key, None)  # type: ignore[misc]
    return Version(name.removeprefix("doc:"), {**source, "text": ""}, found.passages)


def _of_file(file: File) -> Version:
    _require_whole(file.name, file.text)
    source = Passage(title=file.name, url=file.url, text="", origin="file")
    if marker("image") in file.text:
        source["from_image"] = True
    if suffix_of(file.name.removesuffix(EARLIER)) not in TABLES:
        return Version(file.name, source, file.text)
    from graphs.reading.office.sheets import table_of_csv  # it loads large libraries

    return Version(file.name, source, table_of_csv(file.text))


def _require_whole(name: str, text: str) -> None:
    """Refuse a text that was cut short, since comparing a part would leave changes out."""
    if len(text) > MAX_FILE_CHARS or text.rstrip().endswith(CUT_SHORT.strip()):
        raise Failure(
            f"{name} is too long to compare whole. The limit is {MAX_FILE_CHARS:,} characters."
            " Split both versions into parts."
        )


def _numbers(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", name)]
