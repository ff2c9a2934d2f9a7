"""Turns what a person typed or picked into Slack's `state.values`, checking it as its apps do."""

import re
from decimal import Decimal
from typing import Any

from bot.sandbox.reading import controls_in
from bot.sandbox.wire import ApiError, Json, only

# For each control that holds a value: where it is reported, and where its first value comes from.
_KEYS = {
    "plain_text_input": ("value", "initial_value"),
    "number_input": ("value", "initial_value"),
    "timepicker": ("selected_time", "initial_time"),
    "datepicker": ("selected_date", "initial_date"),
    "static_select": ("selected_option", "initial_option"),
    "radio_buttons": ("selected_option", "initial_option"),
    "overflow": ("selected_option", ""),
    "checkboxes": ("selected_options", "initial_options"),
    "multi_static_select": ("selected_options", "initial_options"),
}


def state_of(surface: Json, entered: Json) -> Json:
    """Return what each control holds: what was entered, or else what it showed at first.

    `entered` maps a block id to a value, or to {action id: value}.
    """
    blocks = {block["block_id"]: block for block in surface.get("blocks", ())}
    if unknown := entered.keys() - blocks.keys():
        raise ApiError("no_such_field", f"{sorted(unknown)} not among {list(blocks)}")
    state: Json = {}
    for id, block in blocks.items():
        for control in controls_in(block):
            if control["type"] not in _KEYS or control["type"] == "overflow":
                continue
            given = entered.get(id, {})
            given = given if isinstance(given, dict) else {control["action_id"]: given}
            key, initial = _KEYS[control["type"]]
            held = {key: control.get(initial) or ([] if key == "selected_options" else None)}
            if control["action_id"] in given:
                held = control_state(control, given[control["action_id"]])
            state.setdefault(id, {})[control["action_id"]] = {"type": control["type"], **held}
    return state


def control_state(control: Json, value: Any) -> Json:
    """Return how Slack reports this control once it is pressed or set to `value`."""
    if control["type"] not in _KEYS:
        return only(control, "text", "value")
    key = _KEYS[control["type"]][0]
    if key == "selected_options":
        values = [value] if isinstance(value, str) else value or ()
        return {key: [_option(control, each) for each in values]}
    if value is None or value == "":
        return {key: None}
    return {key: _option(control, value) if key == "selected_option" else str(value)}


def form_errors(view: Json, state: Json) -> dict[str, str]:
    """Return what stops the form from being sent at all, by block id."""
    found = {}
    for block in view["blocks"]:
        if block["type"] == "input":
            control = block["element"]
            value = state[block["block_id"]][control["action_id"]][_KEYS[control["type"]][0]]
            if complaint := _complaint(block, control, value):
                found[block["block_id"]] = complaint
    return found


def _complaint(block: Json, control: Json, value: Any) -> str | None:
    if not value:
        return None if block.get("optional") else "Please complete this required field."
    if control["type"] == "plain_text_input":
        least, most = control.get("min_length", 0), control.get("max_length", 3000)
        if not least <= len(value) <= most:
            return f"Enter {max(least, 1)} to {most} characters."
    if control["type"] == "number_input":
        decimals = control["is_decimal_allowed"]
        if not re.fullmatch(r"-?(\d+(\.\d*)?|\.\d+)" if decimals else r"-?\d+", value):
            return "Enter a number." if decimals else "Enter a whole number."
        if Decimal(value) < Decimal(control.get("min_value", value)):
            return f"Enter {control['min_value']} or more."
        if Decimal(value) > Decimal(control.get("max_value", value)):
            return f"Enter {control['max_value']} or less."
    return None


def _option(control: Json, wanted: Any) -> Json:
    options: list[Json] = control["options"]
    found = [each for each in options if each["value"] == wanted]
    found += [each for each in options if each["text"]["text"] == wanted]
    if not found:
        raise ApiError("no_such_option", f"{wanted!r} not among {[o['value'] for o in options]}")
    return found[0]
