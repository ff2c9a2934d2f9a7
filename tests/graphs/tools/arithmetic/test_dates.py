from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.errors import Failure
from graphs.text.dates import read_date
from graphs.tools.arithmetic import calculate
from graphs.tools.arithmetic.dates import add_to_date, convert_time, days_between

CHRISTMAS = date(2026, 12, 25)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("2027-10-05 - 2026-12-25", "284 days"),
        ("2026-12-25 - 2026-12-26 =", "-1 day"),
        ("2026-12-25 + 90", "Thursday 25 March 2027"),
        ("2027-03-31 - 1 month", "Sunday 28 February 2027"),
        ("2026-12-25 =", "1989"),
    ],
)
def test_the_calculator_takes_dates_as_dates(typed, value):
    assert calculate(typed).value == value


@pytest.mark.parametrize("typed", ["(2027-10-05 - 2026-12-25) / 7", "2027-02-30 - 2026-12-25"])
def test_any_other_sum_with_dates_is_refused(typed):
    with pytest.raises(Failure, match="2027-10-05"):
        calculate(typed)


def test_working_days_skip_weekends_and_the_holidays_of_a_named_region():
    end = read_date("January 8th, 2027")
    assert days_between(CHRISTMAS, end, working=True).value == "10 working days"
    assert days_between(CHRISTMAS, end, working=True, region="de-by").value == "8 working days"
    with pytest.raises(Failure, match="no holidays"):
        days_between(CHRISTMAS, end, working=True, region="Narnia")


def test_the_note_says_which_holidays_were_missed():
    def note(region, start=CHRISTMAS):
        return add_to_date(start, 5, "working days", region).note

    assert "only a part of the country" in note("GB")  # England's Easter Monday, for one
    assert note("GB-ENG").endswith("holidays of GB-ENG.")
    assert "only from" in note("GB-ENG", date(2500, 1, 1))


@pytest.mark.parametrize("text", ["5 Sept 2027", "the 5th of September 2027", "Sep. 5, 2027"])
def test_a_date_is_read_as_people_write_it(text):
    assert read_date(text) == date(2027, 9, 5)


@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)), st.integers(1, 300))
def test_adding_working_days_and_counting_them_agree(start, amount):
    end = read_date(add_to_date(start, amount, "working days").value.partition(" ")[2])
    assert int(days_between(start, end, working=True).value.split()[0]) == amount


def test_time_zones_know_of_summer_time():
    def converted(time, source="new york", **more):
        return convert_time(datetime.fromisoformat(time), source, "Europe/Berlin", **more)

    assert converted("2027-03-01 09:00").value.startswith("15:00")
    assert converted("2027-03-15 09:00").value.startswith("14:00")
    assert converted("2027-03-28 01:30", "UTC+1", minutes=60).value.startswith("03:30")
    assert "twice" in converted("2027-11-07 01:30").note
    with pytest.raises(Failure, match="does not exist"):
        converted("2027-03-14 02:30")
    with pytest.raises(Failure, match="not a time zone"):
        converted("2027-07-01 09:00", "EST")
