"""The shape and limits of each block, element and view that the local Slack takes."""

import re

from bot.sandbox.block_kit.shapes import (
    Shape,
    anything,
    array,
    choice,
    of_type,
    record,
    string,
    such_that,
    tagged,
    whole,
)
from bot.sandbox.wire import Json

MANY = 1_000_000
FLAG = of_type(bool)
ID = string(255)
URL = such_that(string(3000), re.compile(r"[a-z][a-z0-9+.-]*:\S+\Z", re.I).match, "invalid url")
TIME = such_that(string(5), re.compile(r"([01]\d|2[0-3]):[0-5]\d").fullmatch, "must be HH:mm")
DATE = such_that(string(10), re.compile(r"\d{4}-\d\d-\d\d").fullmatch, "must be YYYY-MM-DD")
NUMBER = such_that(string(255), re.compile(r"-?\d+(\.\d+)?").fullmatch, "must be a number")
STYLE = choice("primary", "danger")


def plain(most: int) -> Shape:
    return tagged({"plain_text": record({"text": string(most)}, emoji=FLAG)})


def text(most: int) -> Shape:
    return tagged(_texts(most))


def _texts(most: int) -> dict[str, Shape]:
    return {
        "plain_text": record({"text": string(most)}, emoji=FLAG),
        "mrkdwn": record({"text": string(most)}, verbatim=FLAG),
    }


CONFIRM = record(
    {"title": plain(100), "text": text(300), "confirm": plain(30), "deny": plain(30)}, style=STYLE
)


def _control(required: dict[str, Shape], /, **optional: Shape) -> Shape:
    return record(required, action_id=ID, **optional)


def _chooser(most: int, label: Shape, initial: str, **optional: Shape) -> Shape:
    """Return the shape of a control with options. `initial` is its field for the first choice."""
    option = record({"text": label, "value": string(150)}, description=label, url=URL)
    options = such_that(
        array(option, most),
        lambda each: len({option["value"] for option in each}) == len(each),
        "option values must be unique",
    )
    if initial:
        optional[initial] = array(option, most) if initial == "initial_options" else option
    shape = _control({"options": options}, confirm=CONFIRM, focus_on_load=FLAG, **optional)
    return such_that(shape, _starts_on_an_option, "initial option must be one of the options")


def _starts_on_an_option(element: Json) -> bool:
    chosen = element.get("initial_options") or [element.get("initial_option")]
    return all(option is None or option in element["options"] for option in chosen)


def _image(**optional: Shape) -> Shape:
    source = record({}, id=ID, url=URL)
    return such_that(
        record({"alt_text": string(2000)}, image_url=URL, slack_file=source, **optional),
        lambda image: ("image_url" in image) != ("slack_file" in image),
        "must provide either image_url or slack_file",
    )


FIELD: dict[str, Shape] = {"placeholder": plain(150), "focus_on_load": FLAG}
ELEMENTS: dict[str, Shape] = {
    "button": _control(
        {"text": plain(75)},
        value=string(2000),
        url=URL,
        style=STYLE,
        confirm=CONFIRM,
        accessibility_label=string(75),
    ),
    "overflow": _chooser(5, plain(75), ""),
    "static_select": _chooser(100, plain(75), "initial_option", placeholder=plain(150)),
    "multi_static_select": _chooser(100, plain(75), "initial_options", placeholder=plain(150)),
    "radio_buttons": _chooser(10, text(75), "initial_option"),
    "checkboxes": _chooser(10, text(75), "initial_options"),
    "timepicker": _control({}, initial_time=TIME, timezone=ID, confirm=CONFIRM, **FIELD),
    "datepicker": _control({}, initial_date=DATE, confirm=CONFIRM, **FIELD),
    "plain_text_input": _control(
        {},
        initial_value=string(3000, least=0),
        multiline=FLAG,
        min_length=whole(0, 3000),
        max_length=whole(1, 3000),
        dispatch_action_config=anything,
        **FIELD,
    ),
    "number_input": _control(
        {"is_decimal_allowed": FLAG},
        initial_value=NUMBER,
        min_value=NUMBER,
        max_value=NUMBER,
        **FIELD,
    ),
    "image": _image(),
}
PICKERS = ("static_select", "radio_buttons", "checkboxes", "timepicker", "datepicker")
INPUTS = (*PICKERS, "multi_static_select", "plain_text_input", "number_input")

MARKS = record({}, bold=FLAG, italic=FLAG, strike=FLAG, code=FLAG, underline=FLAG)
SPANS = array(
    tagged(
        {
            "text": record({"text": string(MANY)}, style=MARKS),
            "link": record({"url": URL}, text=string(MANY), unsafe=FLAG, style=MARKS),
            "emoji": record({"name": ID}, unicode=ID),
            "user": record({"user_id": ID}, style=MARKS),
            "channel": record({"channel_id": ID}, style=MARKS),
            "broadcast": record({"range": choice("here", "channel", "everyone")}),
            "date": record({"timestamp": of_type(int), "format": ID}, fallback=ID, url=URL),
        }
    ),
    MANY,
)
PARAGRAPH = {"rich_text_section": record({"elements": SPANS})}
RICH_PARTS = PARAGRAPH | {
    "rich_text_quote": record({"elements": SPANS}, border=whole(0, 1)),
    "rich_text_preformatted": record({"elements": SPANS}, border=whole(0, 1), language=ID),
    "rich_text_list": record(
        {"style": choice("bullet", "ordered"), "elements": array(tagged(PARAGRAPH), MANY)},
        indent=whole(0, 8),
        offset=whole(0, MANY),
        border=whole(0, 1),
    ),
}


def _block(required: dict[str, Shape], /, **optional: Shape) -> Shape:
    return record(required, block_id=ID, **optional)


RICH_TEXT = _block({"elements": array(tagged(RICH_PARTS), MANY)})
CELL = tagged({"raw_text": record({"text": string(MANY)}), "rich_text": RICH_TEXT})
ANYWHERE: dict[str, Shape] = {
    "section": such_that(
        _block(
            {},
            text=text(3000),
            fields=array(text(2000), 10),
            accessory=tagged(
                ELEMENTS, "button", "overflow", "image", "multi_static_select", *PICKERS
            ),
            expand=FLAG,
        ),
        lambda section: "text" in section or "fields" in section,
        "must provide text or fields",
    ),
    "header": _block({"text": plain(150)}),
    "divider": _block({}),
    "context": _block({"elements": array(tagged(_texts(3000) | {"image": _image()}), 10)}),
    "actions": _block({"elements": array(tagged(ELEMENTS, "button", "overflow", *PICKERS), 25)}),
    "input": _block(
        {"label": plain(2000), "element": tagged(ELEMENTS, *INPUTS)},
        hint=plain(2000),
        optional=FLAG,
        dispatch_action=FLAG,
    ),
    "image": _image(title=plain(2000), block_id=ID),
    "rich_text": RICH_TEXT,
    "table": _block({"rows": array(array(CELL, 20), 100)}, column_settings=array(anything, 20)),
}
MESSAGE_ONLY: dict[str, Shape] = {"markdown": _block({"text": string(MANY)})}

MESSAGE_BLOCKS = array(tagged(ANYWHERE | MESSAGE_ONLY), 50, least=0)
VIEW_BLOCKS = array(tagged(ANYWHERE), 100, least=0)
VIEW_IDS = {
    "callback_id": string(255, least=0),
    "external_id": string(255, least=0),
    "private_metadata": string(3000, least=0),
}
VIEWS = {
    "home": record({"blocks": VIEW_BLOCKS}, **VIEW_IDS),
    "modal": such_that(
        record(
            {"title": plain(24), "blocks": VIEW_BLOCKS},
            submit=plain(24),
            close=plain(24),
            **VIEW_IDS,
        ),
        lambda view: "submit" in view or all(each["type"] != "input" for each in view["blocks"]),
        "must define `submit` to use an input block in modals",
    ),
}
