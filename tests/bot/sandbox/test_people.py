"""What people do reaches a real Bolt app, over both transports."""

import pytest
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_sdk.errors import SlackApiError

from bot.sandbox.reading import buttons_of, text_of
from bot.sandbox.wire import ApiError


def plain(text):
    return {"type": "plain_text", "text": text}


def option(value):
    return {"text": plain(value.title()), "value": value}


def field(id, kind, optional=False, **element):
    element = {"type": kind, "action_id": "value", **element}
    return {
        "type": "input",
        "block_id": id,
        "label": plain(id),
        "element": element,
        "optional": optional,
    }


BUTTON = {"type": "button", "action_id": "go", "text": plain("Go"), "value": "7"}
CARD = [{"type": "actions", "elements": [BUTTON]}]
FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Form"),
    "submit": plain("Send"),
    "blocks": [
        field("question", "plain_text_input", max_length=10),
        field("effort", "static_select", options=[option("quick")], initial_option=option("quick")),
        field("nodes", "checkboxes", optional=True, options=[option("plan"), option("write")]),
        field("rounds", "number_input", optional=True, is_decimal_allowed=False, max_value="6"),
    ],
}


@pytest.fixture(params=["socket", "http"])
async def app(request, slack, bolt):
    if request.param == "http":
        async with TestServer(bolt.web_app()) as server:
            slack.deliver_to(str(server.make_url("/slack/events")))
            yield bolt
    else:
        handler = AsyncSocketModeHandler(bolt, slack.app_token)
        await handler.connect_async()
        yield bolt
        await handler.close_async()


@pytest.fixture
async def form(slack, app):
    @app.command("/form")
    async def open_form(ack, client, command):
        await ack()
        await client.views_open(trigger_id=command["trigger_id"], view=FORM)

    await slack.command("/form")
    return await slack.until(slack.modal)


async def test_a_mention_fires_both_events_and_the_reply_is_echoed(slack, app):
    heard = []

    @app.event("message")
    async def on_message(event):
        heard.append(event["channel_type"])

    @app.event("app_mention")
    async def on_mention(event, say):
        await say("Hello", thread_ts=event["ts"])

    asked = await slack.say(f"<@{slack.bot_user_id}> hi")

    await slack.until(lambda: any(d.payload["event"].get("bot_id") for d in slack.deliveries))
    assert heard == ["channel"]
    assert [text_of(each) for each in slack.thread(asked["ts"])] == [asked["text"], "Hello"]


async def test_a_command_is_answered_privately_where_the_bot_is_absent(slack, app):
    statuses = []

    @app.command("/research")
    async def research(ack, respond, command):
        await ack(f"Heard {command['text']}")
        for count in range(6):
            statuses.append((await respond(f"Reply {count}")).status_code)

    slack.add_channel("CSECRET", private=True, bot_is_member=False)
    await slack.command("/research", "a & b", user="UBOB", channel="CSECRET")

    await slack.until(lambda: len(statuses) == 6)
    assert statuses == [200] * 5 + [404]
    assert "Heard a & b" in map(text_of, slack.ephemerals("UBOB"))
    assert not slack.ephemerals("UALICE")


async def test_a_response_to_a_click_replaces_the_message_unless_told_not_to(slack, app, client):
    @app.action("go")
    async def go(ack, respond, body, action):
        await ack()
        await respond("Only for you", replace_original=False)
        await respond(f"{body['user']['id']} chose {action['value']}")

    await client.chat_postMessage(channel="CGENERAL", text="Card", blocks=CARD)
    [card] = slack.messages()
    await slack.click(card, "Go", user="UBOB")

    await slack.until(lambda: text_of(slack.messages()[0]) == "UBOB chose 7")
    assert text_of(slack.ephemerals("UBOB")[0]) == "Only for you"
    assert buttons_of(card) == ["Go"], "what a person saw earlier stays clickable"


async def test_a_form_reports_entered_and_initial_values_then_closes(slack, app, form):
    states = []

    @app.view("form")
    async def sent(ack, view):
        states.append({id: held["value"] for id, held in view["state"]["values"].items()})
        await ack()

    assert await slack.submit(form, {"question": "Why?", "nodes": ["Write"]}) == {}

    [state] = states
    assert state["question"]["value"] == "Why?"
    assert state["effort"]["selected_option"] == option("quick")
    assert state["nodes"]["selected_options"] == [option("write")]
    assert state["rounds"]["value"] is None
    assert slack.modal() is None


async def test_a_form_follows_the_ack(slack, app, form):
    @app.view("form")
    async def sent(ack, view):
        match view["state"]["values"]["question"]["value"]["value"]:
            case "errors":
                await ack(response_action="errors", errors={"question": "No."})
            case "clear":
                await ack(response_action="clear")
            case action:
                await ack(response_action=action, view=FORM | {"title": plain(action)})

    async def send(text):
        return await slack.submit(slack.modal(), {"question": text})

    assert (await send("errors"))["errors"] == {"question": "No."}
    await send("update")
    assert (slack.modal()["id"], slack.modal()["title"]["text"]) == (form["id"], "update")
    await send("push")
    await send("push")
    with pytest.raises(ApiError, match="push_limit_reached"):
        await send("push")
    await send("clear")
    assert slack.modal() is None


async def test_a_form_that_slack_would_not_send_never_reaches_the_app(slack, form):
    for values in ({}, {"question": "x" * 11}, {"question": "x", "rounds": 7}):
        assert (await slack.submit(form, values))["errors"]
    assert [each.kind for each in slack.deliveries] == ["slash_commands"]


async def test_a_trigger_works_once_and_briefly(slack, client, form):
    used = slack.deliveries[0].payload["trigger_id"]
    late = slack.app.tickets.trigger("UALICE")
    slack.app.tickets.trigger_seconds = 0
    for trigger, error in ((used, "exchanged"), (late, "expired"), ("1.2", "invalid")):
        with pytest.raises(SlackApiError, match=f"{error}_trigger_id"):
            await client.views_open(trigger_id=trigger, view=FORM)


async def test_the_home_tab_opens_and_its_clicks_have_no_channel(slack, app):
    clicks = []

    @app.event("app_home_opened")
    async def opened(event, client):
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": CARD})

    @app.action("go")
    async def go(ack, body):
        clicks.append(body)
        await ack()

    await slack.open_home("UBOB")
    await slack.click(await slack.until(lambda: slack.home("UBOB")), "Go")

    assert clicks[0]["user"]["id"] == "UBOB"
    assert "channel" not in clicks[0]


async def test_a_shortcut_carries_its_message(slack, app):
    checked = []

    @app.shortcut("check_this")
    async def check(ack, shortcut):
        checked.append((shortcut["channel"]["id"], shortcut["message"]["text"]))
        await ack()

    await slack.shortcut("check_this", await slack.say("The moon is cheese", deliver=False))

    assert checked == [("CGENERAL", "The moon is cheese")]
