"""`footnote verify`: the citation check on its own."""

import codecs
import io
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import typer

from graphs.errors import Failure

if TYPE_CHECKING:
    from bot.settings import Settings

MAX_LINE_CHARACTERS = 1_000_000
MAX_CLAIM_CHARACTERS = 5_000
_EXAMPLE = 'Each line is one object, such as {"claim": "...", "passages": ["..."]}.'

Result = dict[str, object]


def verify_file(file: str, judge_settings: "Settings | None") -> bool:
    """Print a result for each line, and return whether none was an error.

    With `judge_settings` their model decides, and otherwise the rules do.
    """
    try:
        stream = sys.stdin.buffer if file == "-" else Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        typer.echo(f"Cannot read {file}: {error.strerror}. Give a file, or - for stdin.", err=True)
        raise typer.Exit(2) from None

    failed = False

    def show(result: Result) -> None:
        nonlocal failed
        if result.get("error"):
            failed = True
            typer.echo(result["reason"], err=True)
        typer.echo(json.dumps(result))

    if judge_settings:
        from bot.cli.judge import judge_claims

        judge_claims(_claims(stream), show, judge_settings)
    else:
        from graphs.check import overlap

        for claim in _claims(stream):
            show(claim if isinstance(claim, dict) else overlap.verify(*claim)._asdict())
    return not failed


def _claims(stream: BinaryIO) -> Iterator[tuple[str, list[str]] | Result]:
    """Yield each claim and its passages, or a bad line's result, so that results line up."""
    for number, line in _lines(stream):
        try:
            yield _parse(line)
        except Failure as failure:
            yield {"supported": False, "reason": f"Line {number}: {failure}", "error": True}


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, as they arrive. A line past the limit is cut short."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    is_wide = buffered.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8-sig", "surrogateescape")
    with io.TextIOWrapper(buffered, encoding, errors) as text:
        starts = iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), "")
        for number, line in enumerate(starts, 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE_CHARACTERS)
            if line.strip():
                yield number, line.rstrip("\n")


def _parse(line: str) -> tuple[str, list[str]]:
    if len(line) > MAX_LINE_CHARACTERS:
        raise Failure(f"It has over {MAX_LINE_CHARACTERS:,} characters. Give shorter passages.")
    if re.search("[\udc80-\udcff]", line):
        raise Failure("It is not UTF-8. Save the file as UTF-8.")
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        raise Failure(f"It is not JSON. {_EXAMPLE}") from None
    if not isinstance(row, dict):
        raise Failure(f"It is not an object. {_EXAMPLE}")

    claim, passages = row.get("claim"), row.get("passages")
    if not isinstance(claim, str) or not claim.strip():
        raise Failure(f'"claim" must be text. {_EXAMPLE}')
    if len(claim) > MAX_CLAIM_CHARACTERS:
        raise Failure(f"The claim has over {MAX_CLAIM_CHARACTERS:,} characters. Split it up.")
    if isinstance(passages, str):
        passages = [passages]
    if not isinstance(passages, list):
        raise Failure(f'"passages" must be a list of texts. {_EXAMPLE}')
    return claim, [_text_of(passage) for passage in passages]


def _text_of(passage: object) -> str:
    match passage:
        case str():
            return passage
        case {"title": str(title), "text": str(text)}:
            return f"{title}\n\n{text}"
        case {"text": str(text)}:
            return text
    raise Failure(f'"passages" must be a list of texts. {_EXAMPLE}')
