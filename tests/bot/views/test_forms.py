import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.views.forms import form_blocks, read_form

PERSON = {
    "type": "object",
    "required": ["name"],
    "additionalProperties": False,
    "properties": {"name": {"type": "string"}},
}


@pytest.mark.parametrize(
    ("schema", "typed", "demand"),
    [
        ({"type": "integer"}, "2.5", " must be a whole number, such as 12."),
        ({"type": "integer", "minimum": 1}, "0", " must be 1 or more."),
        ({"type": "string", "maxLength": 3}, "abcd", " must have at most 3 characters."),
        (
            {"type": "array", "items": {"enum": ["a", "b"]}},
            '["a", 1]',
            ', item 2 must be "a" or "b".',
        ),
        ({"type": "array", "uniqueItems": True}, "[1, 1]", " must list each item only once."),
        (
            {"anyOf": [{"type": "boolean"}, {"type": "null"}, {"type": "integer"}]},
            "[]",
            " must be true or false, or be empty, or be a whole number, such as 12.",
        ),
        (PERSON, "{}", " must include “name”."),
        (PERSON, '{"name": "A", "age": 3}', " must leave out “age”."),
        ({"not": {"const": 1}}, "1", " must be something else: the tool does not take this."),
    ],
)
def test_a_mistake_names_the_field_and_the_fix(schema, typed, demand):
    form = {"type": "object", "properties": {"n": {"title": "Ticket", **schema}}}
    _, errors = read_form(form, {}, {"n": {"value": {"value": typed}}})
    assert errors == {"n": f"“Ticket”{demand}"}


@given(
    st.dictionaries(
        st.sampled_from("abc"),
        st.one_of(
            st.integers(),
            st.text("ab \n", min_size=1).filter(str.strip),
            st.just("x" * 7000),
            st.lists(st.integers()),
        ),
    )
)
def test_a_form_left_alone_gives_back_its_arguments(values):
    inputs = [block for block in form_blocks({}, values) if block["type"] == "input"]
    state = {
        block["block_id"]: {"value": {"value": block["element"].get("initial_value")}}
        for block in inputs
    }
    assert read_form({}, values, state) == (values, {})


@pytest.mark.parametrize("numeral", ["NaN", "-Infinity", "1e999"])
def test_a_list_takes_decimals_but_no_number_that_json_cannot_hold(numeral):
    def read(typed):
        form = {"type": "object", "properties": {"n": {"type": "array"}}}
        return read_form(form, {}, {"n": {"value": {"value": typed}}})

    assert read("[1.5, 2e3]") == ({"n": [1.5, 2000]}, {})
    assert f"JSON cannot hold {numeral}." in read(f"[1.5, {numeral}]")[1]["n"]
