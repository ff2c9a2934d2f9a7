"""Alice's help channel, an outdated handbook, and a model that believes its first source."""

import re

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague
from tests.graphs.check.script import credulous_judge
from tests.graphs.research.script import step_of

HELP = "CHELP"
OLD = "The meal allowance on trips is 40 euros a day."
NEW = "The meal allowance on trips is 55 euros a day."
MEALS = "What is the meal allowance on trips?"
PARKING = "Where can visitors park?"
PARK = "Visitors park in bay 7."
_SOURCE = re.compile(r"^\[(\d+)\] .*?((?:The meal allowance|Visitors park) .*?\.)", re.MULTILINE)


def tagged(request, name):
    found = re.search(rf"<{name}>\n(.*?)\n</{name}>", request.text, re.DOTALL)
    return found[1] if found else ""


def first_source(text, about):
    """The number and first sentence of the first source on a subject."""
    return next((found for found in _SOURCE.findall(text) if about in found[1].lower()), None)


def clerk(request):
    match request.schema:
        case "HelpTriage":
            said = tagged(request, "message")
            return {"is_question": "?" in said, "question": said, "theme": "Office"}
        case "HelpReply":
            about = "park" if "park" in tagged(request, "message") else "allowance"
            if found := first_source(tagged(request, "sources"), about):
                return {"outcome": "answered", "text": f"{found[1][:-1]} [{found[0]}]."}
            return {"outcome": "not_found"}
        case "HelpTaken":
            return {"is_taken": "+1" not in tagged(request, "replies")}
        case "AnswerDraft":
            said = tagged(request, "thread").rpartition(": ")[2]
            question = PARKING if "park" in said else MEALS
            return {
                "has_answer": bool(re.search(r"\d", said)),
                "question": question,
                "answer": said,
            }
        case "PageComparison":
            answer, listed = tagged(request, "answer"), _SOURCE.findall(tagged(request, "passages"))
            same = [(int(n), text) for n, text in listed if text[:12] == answer[:12]]
            return {
                "disagree": [n for n, text in same if text != answer],
                "agree": [n for n, text in same if text == answer],
            }
    if (verdicts := credulous_judge(request)) is not None:
        return verdicts
    if step_of(request) == "write" or request.tools:
        if found := first_source(request.text, "allowance"):
            return f"{found[1][:-1]} [{found[0]}]."
        if request.last_role == "tool":
            return "I found nothing."
    return colleague(request)


async def open_desk(office_with, tmp_path, *, start=True, web=False, **settings):
    (docs := tmp_path / "handbook").mkdir(exist_ok=True)
    (docs / "travel.md").write_text(f"# Travel policy\n\n{OLD} Food receipts are not needed.\n")
    (docs / "leave.md").write_text("# Leave\n\nEveryone has 28 days of holiday.\n")
    own = {
        "help_channels": f"{HELP}:UALICE",
        "docs_dir": docs,
    }
    own |= {} if web else {"search_provider": "docs"}
    office = await office_with(start=False, **own | settings)
    office.slack.workspace.add_user("UCAROL", "Carol")
    office.slack.workspace.direct("UCAROL")
    office.slack.add_channel(HELP, members=("UALICE", "UBOB", "UCAROL"))
    office.model.respond = clerk
    if start:
        await office.start()
    return office


async def post(office, text, user="UBOB", channel=HELP):
    return await office.say(text, user=user, channel=channel)


async def answer_to(office, text, **details):
    return await office.reply_to(await post(office, text, **details))


def dms(office, user="UALICE"):
    return office.slack.messages(office.slack.workspace.direct(user).id)


async def dm_with(office, words, user="UALICE"):
    def found():
        return next((m for m in reversed(dms(office, user)) if words in text_of(m)), None)

    return await office.slack.until(found, 8)


async def card_for(office, user="UALICE"):
    def found():
        return next((m for m in dms(office, user) if "Edit" in buttons_of(m)), None)

    return await office.slack.until(found, 8)


async def correct(office, answer, words=NEW, user="UBOB"):
    await office.slack.submit(await office.open(answer, "👎", user), {"answer": words})


async def approve(office):
    await office.slack.click(await card_for(office), "Approve")
    await office.idle()


def calls(office):
    return [request.schema for request in office.model.requests]
