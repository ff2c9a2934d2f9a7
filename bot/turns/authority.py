"""Who may decide or stop whose request."""

from bot.domain.thread import is_bot_id
from bot.settings import Settings


def may_act_for(settings: Settings, user: str, asker: str) -> bool:
    """The asker and the approvers may. A workflow cannot click, so with no approvers people may."""
    if user == asker or user in settings.approvers:
        return True
    return is_bot_id(asker) and not settings.approvers and not is_bot_id(user)
