"""Who may see which private source, and where the answer may go. It is all in `may_read`."""

from enum import Enum, auto

from bot.slack.api import Json
from bot.slack.identity import Identity
from bot.slack.people import Account


class Role(Enum):
    MEMBER = auto()  # a full member of this workspace
    GUEST = auto()
    OTHER = auto()  # an outsider, a workflow, a deactivated account, or someone unknown


class SourceKind(Enum):
    """The channel to read, or the one that is a source's audience."""

    HERE = auto()  # where the answer goes
    PUBLIC = auto()  # a source for `members` counts as a public channel
    PRIVATE_WITH_ASKER = auto()
    CLOSED = auto()  # any other, or one that the bot is not in or not sure of


class Readers(Enum):
    """Who will see the answer."""

    ASKER = auto()  # their DM with the bot
    MEMBERS = auto()  # a channel or group DM in which everyone is a full member
    MIXED = auto()  # a guest or an outsider would see the answer, or might


def may_read(asker: Role, source: SourceKind, readers: Readers) -> bool:
    """Return True if this asker may use this source where these readers will see the answer."""
    match source:
        case SourceKind.HERE:
            return True
        case SourceKind.PUBLIC:
            return asker is Role.MEMBER and readers is not Readers.MIXED
        case SourceKind.PRIVATE_WITH_ASKER:
            return asker is not Role.OTHER and readers is Readers.ASKER
    return False


def role_of(account: Account | None, me: Identity) -> Role:
    if account is None or account.is_deactivated or not account.team:
        return Role.OTHER
    if me.team not in (account.team, *account.workspaces):
        return Role.OTHER
    return Role.GUEST if account.is_guest else Role.MEMBER


def is_harmless(account: Account | None, me: Identity) -> bool:
    """Return True if this reader could open any public channel anyway, or can see nothing."""
    return bool(account and account.is_deactivated) or role_of(account, me) is Role.MEMBER


def is_public(info: Json) -> bool:
    """Return True only if Slack says outright that a channel is public. Its id does not tell."""
    return info.get("is_private") is False and not (info.get("is_im") or info.get("is_mpim"))


def is_shared(info: Json) -> bool:
    """Return True if a channel is, or will be, shared with another organisation or workspace."""
    flags = ("is_shared", "is_ext_shared", "is_pending_ext_shared", "is_org_shared")
    return any(map(info.get, flags))
