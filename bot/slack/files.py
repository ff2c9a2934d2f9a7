"""Downloads what people attach, and Slack's transcripts of their clips."""

import html
import re
from contextlib import ExitStack, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

import aiohttp
from yarl import URL

from bot.slack.api import Json, SlackApi
from graphs.errors import Failure
from graphs.resources.retries import PassingFault, retry_after, retrying

SLACK_DOMAINS = ("slack.com", "slack-gov.com")
TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10, sock_read=30)
RETRY_PAUSES = (0.25, 1.0, 3.0)
LONGEST_PAUSE = 30
MOST_REDIRECTS = 5
MOST_CAPTION_BYTES = 2_000_000
_CUE = re.compile(r"-->.*\n((?:[^\r\n].*\n?)+)")  # the words of a WebVTT caption
_CUE_MARKUP = re.compile(r"<[^<>]*>|^- ", re.MULTILINE)
_REDIRECTS = (301, 302, 303, 307, 308)
_SIGN_IN_TITLE = re.compile(rb"<title>\s*(?:sign in|slack|[^<]*\| [^<]*slack)\s*</title>", re.I)


def name_of(file: Json) -> str:
    name = file.get("title") if is_canvas(file) else None
    return str(name or file.get("name") or file.get("title") or "A file")


def is_canvas(file: Json) -> bool:
    """Return True for a canvas, which downloads as a fragment of HTML."""
    kinds = {file.get("mode"), file.get("filetype"), file.get("mimetype")}
    return bool(kinds & {"canvas", "quip", "application/vnd.slack-docs"})


def is_recording(file: Json) -> bool:
    is_clip = file.get("subtype") in ("slack_audio", "slack_video")
    return is_clip or str(file.get("mimetype")).startswith(("audio/", "video/"))


async def transcript_of(slack: SlackApi, file: Json) -> str:
    """Return what Slack heard in a clip. Raises `Failure` if it has made no transcript."""
    if (file.get("transcription") or {}).get("status") != "complete":  # it may have finished since
        file = (await slack.attempt("files.info", file=file["id"]) or {}).get("file", file)
    preview = (file.get("transcription") or {}).get("preview") or {}
    words, is_cut = str(preview.get("content") or ""), preview.get("has_more")
    if (is_cut or not words) and (captions := file.get("vtt")):
        whole = {"name": name_of(file), "url_private": captions}
        with suppress(Failure), await download(slack, whole, MOST_CAPTION_BYTES) as content:
            cues = "\n".join(_CUE.findall(content.read().decode(errors="replace")))
            words, is_cut = html.unescape(_CUE_MARKUP.sub("", cues)), False
    if not (words := " ".join(words.split())):
        raise Failure(
            f"I cannot listen to {name_of(file)}, and Slack has no transcript of it. "
            "Type what it says, or have Slack transcribe it and send it again."
        )
    extent = "The start of Slack's" if is_cut else "Slack's"
    return f"{extent} automatic transcript, which may have misheard:\n{words}"


async def download(slack: SlackApi, file: Json, limit: int) -> IO[bytes]:
    """Return the file, open at its start. The token goes to Slack's file hosts only."""
    if (file.get("size") or 0) > limit:
        raise _too_large(file, limit)
    if file.get("mode") in ("tombstone", "hidden_by_limit"):
        raise _gone(file)
    with ExitStack() as on_failure:
        content = on_failure.enter_context(SpooledTemporaryFile(max_size=8_000_000))
        try:
            async with aiohttp.ClientSession(timeout=TIMEOUT, trust_env=True) as session:
                fetch = retrying(RETRY_PAUSES, LONGEST_PAUSE).wraps(_fetch)
                await fetch(session, slack, file, limit, content)
        except PassingFault as fault:
            cause = f"{name_of(file)} could not be downloaded ({fault})."
            raise Failure(f"{cause} Send it again.") from None
        on_failure.pop_all()
    return content


async def _fetch(
    session: aiohttp.ClientSession, slack: SlackApi, file: Json, limit: int, content: IO[bytes]
) -> None:
    """Try once to download the file into `content`."""
    content.seek(0)
    content.truncate()
    try:
        async with await _follow(session, slack, file) as response:
            _require_success(response, file)
            async for chunk in response.content.iter_chunked(2**16):
                if content.tell() + len(chunk) > limit:
                    raise _too_large(file, limit)
                content.write(chunk)
    except (aiohttp.ClientError, OSError):
        raise PassingFault("the connection to Slack's file host failed") from None
    content.seek(0)
    # Without the right to a file, Slack answers 200 with its sign-in page.
    if response.content_type == "text/html" and (
        not _is_html(file) or _SIGN_IN_TITLE.search(content.read(2**16))
    ):
        raise Failure(
            f"Slack would not give me {name_of(file)}. It may be from a conversation that I am "
            "not in, or the app may lack the scope files:read."
        )
    content.seek(0)


async def _follow(
    session: aiohttp.ClientSession, slack: SlackApi, file: Json
) -> aiohttp.ClientResponse:
    """Follow redirects by hand, since aiohttp drops the token between two of Slack's hosts."""
    api = URL(slack.client.base_url)
    address = None if is_canvas(file) else file.get("url_private_download")
    url = URL(address or file.get("url_private") or "")
    if not _is_file_host(url, api):
        raise Failure(
            f"{name_of(file)} is not stored in Slack, so I cannot open it. Upload the file itself."
        )
    for _ in range(MOST_REDIRECTS + 1):
        token = {"Authorization": f"Bearer {slack.client.token}"} if _is_file_host(url, api) else {}
        response = await session.get(url, headers=token, allow_redirects=False)
        if response.status not in _REDIRECTS:
            return response
        response.release()
        # A signed address stops working if it is encoded anew.
        url = url.join(URL(response.headers.get("Location", ""), encoded=True))
        if url.scheme not in ("https", api.scheme):
            break
    raise Failure(f"Slack's address for {name_of(file)} leads to no file. Send it again.")


def _require_success(response: aiohttp.ClientResponse, file: Json) -> None:
    status = response.status
    if status in (408, 429) or status >= 500:
        raise PassingFault(f"Slack's file host answered {status}", retry_after(response.headers))
    if status in (404, 410):
        raise _gone(file)
    if status != 200:
        raise Failure(
            f"{response.url.host} answered {status} when I asked for {name_of(file)}. A proxy may "
            "block that host, or the file may not be shared with me."
        )


def _is_file_host(url: URL, api: URL) -> bool:
    """Return True if `url` is on a file host of the Slack that `api` belongs to."""
    if (domain := (api.host or "").removeprefix("www.")) in SLACK_DOMAINS:
        is_slacks = re.fullmatch(rf"files(-[a-z0-9-]+)?\.{re.escape(domain)}", url.host or "")
        return bool(is_slacks) and (url.scheme, url.port) == ("https", 443)
    return url.absolute and url.origin() == api.origin()


def _is_html(file: Json) -> bool:
    is_named_so = name_of(file).lower().endswith((".htm", ".html", ".xhtml"))
    return is_named_so or is_canvas(file) or file.get("mimetype") == "text/html"


def _too_large(file: Json, limit: int) -> Failure:
    return Failure(
        f"{name_of(file)} is over {limit // 10**6:,} MB, which is the limit. Send a part."
    )


def _gone(file: Json) -> Failure:
    return Failure(f"{name_of(file)} has been deleted from Slack. Send it again.")
