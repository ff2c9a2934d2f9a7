"""Block Kit's limits, met through the real client: the largest that passes, then one more."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.errors import SlackApiError
from slack_sdk.models import blocks as sdk

from bot.sandbox.block_kit.validation import accept_blocks
from bot.sandbox.reading import buttons_of, text_of
from bot.sandbox.wire import ApiError


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text="x", **more):
    return {"type": "section", "text": plain(text), **more}


def markdown(text):
    return {"type": "markdown", "text": text}


def button(text="Go", **more):
    return {"type": "button", "text": plain(text), **more}


def actions(*elements):
    return [{"type": "actions", "elements": list(elements)}]


def menu(kind, count):
    return {"type": kind, "options": [{"text": plain("x"), "value": str(n)} for n in range(count)]}


def table(rows=1):
    return {"type": "table", "rows": [[{"type": "raw_text", "text": "x"}]] * rows}


LIMITS = {
    "blocks": (50, lambda n: [section()] * n),
    "section": (3000, lambda n: [section("x" * n)]),
    "fields": (10, lambda n: [section(fields=[plain("x")] * n)]),
    "header": (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
    "context": (10, lambda n: [{"type": "context", "elements": [plain("x")] * n}]),
    "actions": (25, lambda n: actions(*[button()] * n)),
    "label": (75, lambda n: actions(button("x" * n))),
    "value": (2000, lambda n: actions(button(value="x" * n))),
    "block_id": (255, lambda n: [section(block_id="x" * n)]),
    "same block_id": (1, lambda n: [section(block_id="x")] * n),
    "same action_id": (1, lambda n: actions(*[button(action_id="x")] * n)),
    "overflow": (5, lambda n: actions(menu("overflow", n))),
    "checkboxes": (10, lambda n: actions(menu("checkboxes", n))),
    "select": (100, lambda n: actions(menu("static_select", n))),
    "rows": (100, lambda n: [table(n)]),
    "tables": (1, lambda n: [table()] * n),
    "headings": (50, lambda n: [markdown("# x\n" * n)]),
    "headings with text": (25, lambda n: [markdown("# x\none\n\ntwo\n" * n)]),
    "markdown": (12_000, lambda n: [markdown("x" * (n - 1)), markdown("x")]),
    "all text": (13_200, lambda n: [markdown("x" * 12_000), section("x" * (n - 12_000))]),
}
ERRORS = {"markdown": "msg_too_long", "all text": "msg_blocks_too_long"}


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response["error"]


def post(client, blocks):
    return client.chat_postMessage(channel="CGENERAL", text="x", blocks=blocks)


@pytest.mark.parametrize("name", LIMITS)
async def test_each_limit_is_exact(client, name):
    most, build = LIMITS[name]
    await post(client, build(most))
    assert await refusal(post(client, build(most + 1))) == ERRORS.get(name, "invalid_blocks")


async def test_headings_inside_code_are_not_blocks(client):
    assert (await post(client, [markdown("```\n" + "# x\n" * 60 + "```")]))["ok"]


@pytest.mark.parametrize(
    "blocks",
    [
        [section("")],
        [{"type": "section"}],
        [section(colour="red")],
        [{"type": "header", "text": {"type": "mrkdwn", "text": "x"}}],
        actions(),
        actions(button(url="not a link")),
        actions(menu("static_select", 2) | {"initial_option": {"text": plain("y"), "value": "0"}}),
    ],
)
async def test_misshapen_blocks_are_refused_with_their_place(slack, client, blocks):
    assert await refusal(post(client, blocks)) == "invalid_blocks"
    assert "json-pointer:/blocks/0" in slack.calls[-1].detail


async def test_views_have_their_own_rules(slack, client):
    def open_modal(**view):
        view = {"type": "modal", "title": plain("x"), "blocks": [section()] * 100, **view}
        return client.views_open(trigger_id=slack.app.tickets.trigger("UALICE"), view=view)

    field = {"type": "input", "label": plain("x"), "element": {"type": "plain_text_input"}}
    await open_modal()
    for wrong in (
        {"blocks": [section()] * 101},
        {"blocks": [markdown("x")]},
        {"blocks": [field]},
        {"title": plain("x" * 25)},
        {"private_metadata": "x" * 3001},
    ):
        assert await refusal(open_modal(**wrong)) == "invalid_arguments"
    assert await refusal(open_modal(blocks=[section("x" * 3000)] * 90)) == "view_too_large"


async def test_blocks_built_by_the_sdk_pass_and_read_back(slack, client):
    confirm = sdk.ConfirmObject(title="Sure?", text="Hidden until pressed")
    await post(
        client,
        [
            sdk.HeaderBlock(text="Title"),
            sdk.SectionBlock(text="Body", accessory=sdk.ButtonElement(text="Go", confirm=confirm)),
            sdk.MarkdownBlock(text="**More**"),
        ],
    )
    [message] = slack.messages()
    assert sorted(text_of(message).split("\n")) == ["**More**", "Body", "Go", "Title"]
    assert buttons_of(message) == ["Go"]


WORDS = st.sampled_from(
    ["type", "text", "section", "actions", "elements", "button", "markdown", "plain_text", "rows"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(st.lists(st.fixed_dictionaries({"type": WORDS}, optional={"text": JUNK, "elements": JUNK})))
def test_any_json_is_accepted_or_refused_and_never_crashes(blocks):
    try:
        assert len(accept_blocks(blocks)) == len(blocks)
    except ApiError as refused:
        assert refused.error == "invalid_blocks"
