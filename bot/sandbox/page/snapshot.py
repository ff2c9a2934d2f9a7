"""The workspace as one person sees it. Markdown goes as a tree, so the page never parses HTML."""

from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.sandbox.example_channels import EXAMPLE_SOURCES, HELP_DESK
from bot.sandbox.wire import Json
from bot.sandbox.workspace import LocalWorkspace
from graphs.context import Context
from graphs.models.local.status import readable_size

MOST_MESSAGES = 1000  # of each channel
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def snapshot(workspace: LocalWorkspace, user: str, context: Context) -> Json:
    channels = [channel for channel in workspace.channels.values() if user in channel.members]
    messages = [note for note in workspace.notes.values() if note["visible_to"] == user]
    for channel in channels:
        messages += list(workspace.messages[channel.id].values())[-MOST_MESSAGES:]
    return {
        "user": user,
        "names": {id: each["real_name"] for id, each in workspace.users.items()},
        "channels": [
            {
                "id": each.id,
                "name": each.name,
                "direct": each.kind == "im",
                "private": each.private,
                "purpose": each.purpose,
                "is_help": each.id == HELP_DESK,
                "is_heard": each.id == HELP_DESK and context.profile.is_capable,
            }
            for each in sorted(channels, key=lambda each: each.kind == "im")
        ],
        "messages": [_drawn(message, user) for message in sorted(messages, key=lambda m: m["ts"])],
        "modal": next(reversed(workspace.modals[user]), None),
        "home": workspace.homes.get(user),
        "model": _model(context),
        "has_examples": context.settings.sources == EXAMPLE_SOURCES,
    }


def _drawn(message: Json, user: str) -> Json:
    blocks = [
        block | {"tree": _tree(block["text"])} if block["type"] == "markdown" else block
        for block in message.get("blocks") or ()
    ]
    return message | {"blocks": blocks, "is_own": message.get("user") == user}


@lru_cache(maxsize=2048)
def _tree(markdown: str) -> list[Any]:
    return _children(SyntaxTreeNode(_PARSER.parse(markdown)))


def _children(parent: SyntaxTreeNode) -> list[Any]:
    return [part for node in parent.children for part in _parts(node)]


def _parts(node: SyntaxTreeNode) -> list[Any]:
    """Return a node as parts, each of which is text or [tag, attributes, parts]."""
    match node.type:
        case "text" | "image":
            return [node.content]
        case "softbreak" | "hardbreak":
            return [["br", {}, []]]
        case "code_inline":
            return [["code", {}, [node.content]]]
        case "fence" | "code_block":
            return [["pre", {}, [node.content]]]
    if node.type == "inline" or node.hidden:
        return _children(node)
    attributes = {name: value for name, value in node.attrs.items() if name in ("href", "start")}
    return [[node.tag, attributes, _children(node)]]


def _model(context: Context) -> Json:
    """Describe the model, with a banner and a download button if there is none yet."""
    models, local = context.models, context.models.local
    line = {"name": models.describe(), "search": context.library.describe()}
    if local and local.status.busy:
        return line | {
            "text": f"{local.name} is {local.status}.",
            "progress": local.status.progress,
        }
    if models.available:
        return line
    text = "No model yet: I only calculate and quote."
    if local and local.status.state in ("absent", "failed"):
        size = f" (up to {readable_size(local.status.size)})" if local.status.size else ""
        return line | {
            "text": local.status.error or text,
            "button": f"Download {local.name}{size}",
        }
    return line | {
        "text": text,
        "detail": f"{local.status.error if local else ''} {models.missing}",
    }
