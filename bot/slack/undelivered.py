"""What is posted in place of a file that Slack would not take, or of a watch that has ended."""

from bot.domain.mrkdwn import plain_text
from bot.domain.thread import Thread
from bot.slack.api import UPLOAD_BLOCKED
from bot.views.blocks import Message, markdown, mrkdwn, note, paragraphs, section
from bot.views.markdown import inert
from bot.views.splitting import split_markdown
from graphs.events import Answer, Attachment
from graphs.export.names import SUMMARY_NOTE

MOST_PARTS = 10
TEXT_SUFFIXES = (".csv", ".json", ".md", ".tsv", ".txt")


def upload_problem(file: Attachment, code: str) -> str:
    if code == UPLOAD_BLOCKED:
        return (
            f"I could not upload {file.name}, because nothing gets through to Slack's file host. "
            "Whoever runs me can let files.slack.com through the proxy or firewall."
        )
    return f"Slack refused the file {file.name} ({code}). Run footnote doctor."


def file_as_messages(file: Attachment, code: str, answer: Answer) -> list[Message]:
    """Why the upload failed, followed by the file's content if that is text or the report."""
    problem = upload_problem(file, code)
    if answer.report and f"{SUMMARY_NOTE}{file.name}." in answer.notes:
        file = Attachment(name="report.md", content=answer.report.encode())
    if not file.name.endswith(TEXT_SUFFIXES):
        return [note(problem)]
    text = file.content.decode(errors="replace")
    if not file.name.endswith(".md"):
        text = "\n".join(f"    {line}" for line in text.splitlines())  # `inert` fences it
    parts = split_markdown(inert(text))
    which = "it is" if len(parts) <= MOST_PARTS else f"are {MOST_PARTS} of its {len(parts)} parts"
    return [
        note(f"{problem} Here {which}:"),
        *(Message(file.name, [markdown(part)]) for part in parts[:MOST_PARTS]),
    ]


def watch_ended(thread: Thread, question: str, cause: str) -> Message:
    text = (
        f"Your watch in <#{thread.channel}> has ended, because {cause}. "
        "Start it again with `/footnote watch`. Its question was:"
    )
    blocks = [section(mrkdwn(text)), *paragraphs(plain_text(question))]
    return Message(f"Your watch has ended, because {cause}.", blocks)
