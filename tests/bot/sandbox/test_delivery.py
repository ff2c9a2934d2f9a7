import aiohttp
import pytest

from bot.sandbox.wire import ApiError


@pytest.fixture
async def connect(slack, client):
    """Open a bare socket, which acks only what the test tells it to."""
    async with aiohttp.ClientSession() as http:

        async def connect():
            opened = await client.apps_connections_open(app_token=slack.app_token)
            socket = await http.ws_connect(opened["url"])
            assert (await socket.receive_json())["type"] == "hello"
            return socket

        yield connect


async def test_an_unacked_event_comes_again_but_a_command_does_not(slack, connect):
    slack.app.delivery.ack_seconds = 0.05
    socket = await connect()

    with pytest.raises(ApiError, match="operation_timeout"):
        await slack.command("/research")
    await slack.say("hello")

    command, first, again = [await socket.receive_json() for _ in range(3)]
    assert command["type"] == "slash_commands"
    assert (first["retry_attempt"], again["retry_attempt"]) == (0, 1)
    assert first["payload"] == again["payload"]


async def test_an_event_waits_for_the_app_to_come_back(slack, connect):
    slack.app.delivery.ack_seconds = 0.05
    await connect()
    slack.refuse_sockets = True
    await slack.drop_sockets()
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await connect()
    await slack.say("anyone there?")

    slack.refuse_sockets = False
    envelope = await (await connect()).receive_json()

    assert envelope["payload"]["event"]["text"] == "anyone there?"


async def test_each_payload_goes_to_one_of_the_connections(slack, connect, over_socket):
    heard = []

    @over_socket.event("message")
    async def on_message(event):
        heard.append(event["text"])

    bare, taken = await connect(), []

    async def take():
        async for frame in bare:
            taken.append(frame.json()["payload"]["event"]["text"])
            await bare.send_json({"envelope_id": frame.json()["envelope_id"]})

    slack.app.delivery.in_background(take())
    for count in range(10):
        await slack.say(str(count))

    await slack.until(lambda: len(heard + taken) == 10)
    assert heard and taken and sorted(heard + taken) == list("0123456789")


async def test_an_edited_mention_fires_again_under_a_new_id(slack, over_socket):
    mentions = []

    @over_socket.event("app_mention")
    async def on_mention(body):
        mentions.append(body)

    @over_socket.event("message")
    async def on_message():
        pass

    message = await slack.say(f"<@{slack.bot_user_id}> one")
    await slack.edit(message, f"<@{slack.bot_user_id}> two")

    await slack.until(lambda: len(mentions) == 2)
    assert mentions[0]["event_id"] != mentions[1]["event_id"]
    assert mentions[1]["event"]["ts"] == message["ts"] and mentions[1]["event"]["edited"]


async def test_the_app_hears_nothing_from_a_channel_it_is_not_in(slack):
    slack.add_channel("COTHER", bot_is_member=False)
    await slack.say(f"<@{slack.bot_user_id}> hello", channel="COTHER")
    assert not slack.deliveries
