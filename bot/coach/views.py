"""`/footnote coach`: what the coach holds on a person, and what they can do with it."""

from bot.views.blocks import (
    Block,
    Message,
    View,
    actions,
    button,
    context,
    linked,
    modal,
    mrkdwn,
    plain,
    section,
)
from bot.views.forms import form_blocks
from graphs.coach.agents.logbook import UNDO
from graphs.coach.training.profile import PROFILE_FORM, AthleteProfile
from graphs.text.phrases import counted

HOW = (
    "In our DM, drop Strava's activities.csv or export zip, or a GPX, TCX or FIT file, or say "
    "“ran 8 km in 42:10 today”. Then ask how your training is going, or for a plan."
)


def panel(
    profile: AthleteProfile, activities: int, plans: int, consent_url: str, *, is_linked: bool
) -> list[Block]:
    held = f"{counted(activities, 'activity', 'activities')} · {counted(plans, 'plan')}"
    buttons = [
        button("Edit profile", "coach.profile", "-"),
        *([button("Plan as calendar", "coach.calendar", "-")] if plans else []),
        button("Export", "coach.export", "-"),
        *([button("Disconnect Strava", "coach.disconnect", "-")] if is_linked else []),
        button("Delete everything", "coach.delete", "-", "danger"),
    ]
    connect = f"{linked('Connect Strava', consent_url)} (this link is yours alone, and works once)"
    return [
        section(plain("\n".join([held, *profile.facts()]))),
        *([section(mrkdwn(connect))] if consent_url else []),
        actions(*buttons),
        context(plain(HOW)),
    ]


def added(line: str, about: str) -> Message:
    text = f"Added: {line}"
    return Message(text, [section(plain(text), button("Undo", f"{UNDO}.0", about))])


def profile_form(profile: AthleteProfile) -> View:
    blocks = form_blocks(PROFILE_FORM, profile.form_values())
    return modal("Training profile", blocks, callback="coach.profile", submit="Save")


def delete_form() -> View:
    warning = (
        "This deletes your activities, profile, plans and Strava link, and my record of our DM "
        "threads, which may repeat them. The messages stay in Slack. It cannot be undone."
    )
    return modal(
        "Delete training data", [section(plain(warning))], callback="coach.delete", submit="Delete"
    )
