"""The check of `footnote doctor` for the help channels."""

from bot.cli.doctor.models import Results
from bot.settings import Settings, slack_problems
from bot.slack.api import SlackApi
from bot.slack.identity import slack_client
from graphs.models import Models


async def check_help_channels(settings: Settings) -> Results:
    if not settings.help_channels:
        return
    async with Models(settings, settings.models_dir) as models:
        is_capable = models.available and not models.small
    if is_capable:
        yield "ok", "The model is a capable one, which help channels need."
    else:
        yield "FAIL", "HELP_CHANNELS needs a capable model. Until one is set, I stay silent there."
    if not settings.has_sources:
        yield "note", "With no SOURCES or DOCS_DIR, I can answer only from team answers."
    if not settings.mentions_slack or slack_problems(dict(settings)):
        return
    slack = SlackApi(slack_client(settings))
    for channel, owner in (pair.split(":") for pair in settings.help_channels):
        info = (await slack.attempt("conversations.info", channel=channel) or {}).get("channel", {})
        user = (await slack.attempt("users.info", user=owner) or {}).get("user", {})
        if not (info.get("is_member") and settings.serves_channel(channel)):
            fix = "Check the ID, invite me, and list it in ALLOWED_CHANNELS if that is set."
            yield "FAIL", f"I cannot hear {channel}. {fix}"
        elif not user or user.get("deleted") or not settings.admits(owner, channel):
            fix = "Check the ID, and list them in ALLOWED_USERS if that is set."
            yield "FAIL", f"{owner} cannot own #{info['name']}. {fix}"
        else:
            yield "ok", f"I hear #{info['name']}, and call {user.get('real_name') or owner}."
