from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.coach.planner.athlete import Athlete, Habit, study
from graphs.coach.planner.checks import cautions, check
from graphs.coach.planner.limits import adjusted
from graphs.coach.planner.notation import read_plan, write_plan
from graphs.coach.planner.outline import outline
from graphs.coach.training.activity import SPORTS, Activity
from graphs.coach.training.plan import Goal
from graphs.coach.training.profile import AthleteProfile
from graphs.coach.training.trends import completion, trend
from graphs.coach.training.units import pace
from graphs.errors import Failure

MONDAY = date(2027, 1, 4)
GOAL = Goal(name="fitness")
EASY = "Tue easy 6 km, Thu easy 6 km, Sun long 10 km"


def athlete(weekly=24_000, first_day=MONDAY, **profile):
    habit = Habit(weekly=weekly, longest=weekly * 0.42, speed=3, days=[1, 3, 6])
    return Athlete(first_day=first_day, profile=AthleteProfile(**profile), habits={"run": habit})


@pytest.mark.parametrize(
    ("weeks", "profile", "race_in", "fault"),
    [
        ([EASY, "Tue 10 km, Thu 10 km, Sun 10 km"], {}, None, "too big a step"),
        (["Sun long 20 km"], {}, None, "too far beyond"),
        (
            [", ".join(f"{d} 3 km" for d in ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])],
            {},
            None,
            "no rest day",
        ),
        ([EASY], {"weekly_hours": 1}, None, "hours"),
        (["Tue tempo 5 km"], {"injuries": ["knee"]}, None, "injury"),
        ([EASY, "Tue 8 km, Thu 8 km, Fri 8 km, Sun race 10 km"], {}, 13, "Taper"),
        ([EASY], {}, 40, "race is missing"),
    ],
)
def test_each_check_finds_its_fault(weeks, profile, race_in, fault):
    goal = (
        Goal(name="10k", race_date=MONDAY + timedelta(race_in), race_metres=10_000)
        if race_in
        else GOAL
    )
    assert fault in " ".join(check(read_plan(weeks, goal, "km", MONDAY), athlete(**profile)))
    assert not check(read_plan([EASY], GOAL, "km", MONDAY), athlete())


@given(
    st.integers(15_000, 90_000),
    st.integers(0, 6),
    st.integers(21, 150),
    st.booleans(),
    st.sampled_from(["km", "miles"]),
)
def test_the_plan_by_rule_passes_the_checks_and_survives_its_notation(
    weekly, weekday, race_in, hurt, units
):
    person = athlete(weekly, MONDAY + timedelta(weekday), injuries=["knee"] * hurt, units=units)
    goal = Goal(name="half", race_date=MONDAY + timedelta(race_in), race_metres=21_097.5)
    written = write_plan(outline(goal, person), units)
    plan = read_plan(written, goal, units, person.first_day)
    assert write_plan(plan, units) == written
    assert not check(plan, person)


def test_weeks_and_completion_go_by_the_persons_time_zone():
    tokyo = ZoneInfo("Asia/Tokyo")
    started = int(datetime(2027, 1, 4, 6, tzinfo=tokyo).timestamp())  # still Sunday in UTC
    runs = [Activity("a", "file", started, "run", "", 6000, 1800, 150)]
    assert trend(runs, "run", 2, MONDAY, tokyo, (MONDAY, MONDAY)).weeks[MONDAY].metres == 6000
    done = completion(read_plan([EASY], GOAL, "km", MONDAY), runs, MONDAY + timedelta(4), tokyo)
    assert (done.done, done.due, done.total) == (1, 2, 3)


def test_each_sport_has_its_own_units():
    assert [pace(2, sport, "km") for sport in ("run", "ride", "swim")] == [
        "8:20 /km",
        "7.2 km/h",
        "0:50 /100 m",
    ]


@given(
    st.integers(0, 40_000),
    st.integers(0, 6),
    st.integers(7, 165),
    st.sampled_from([5_000, 10_000, 21_097.5, 42_195]),
    st.sets(st.integers(0, 6), max_size=5),
    st.booleans(),
)
def test_beginners_and_near_races_get_a_safe_plan_or_a_plain_warning(
    weekly, weekday, race_in, metres, days_off, sore
):
    person = athlete(weekly, MONDAY + timedelta(weekday))
    sore &= race_in > 20  # any sooner, and the race itself is rightly warned of
    person = person.model_copy(update={"days_off": sorted(days_off), "is_sore": sore})
    goal = Goal(name="race", race_date=MONDAY + timedelta(race_in), race_metres=metres)
    plan = outline(goal, person)
    assert not check(plan, person)
    longest = max([weekly * 0.42, 4000, *(s.metres for s in plan.sessions if s.kind != "race")])
    is_short = longest * 1.02 < min(0.75 * metres, 28_000)
    assert ("cannot be done safely" in " ".join(cautions(plan, person))) == is_short


def test_a_beginner_builds_to_a_half_marathon_given_time_and_is_offered_less_without():
    def planned(weeks):
        goal = Goal(name="half", race_date=MONDAY + timedelta(7 * weeks - 1), race_metres=21_097.5)
        return outline(goal, athlete(5_000))

    assert max(s.metres for s in planned(21).sessions if s.kind == "long") >= 16_000
    assert not cautions(planned(21), athlete(5_000))
    assert "make a 10k plan for 2027-03-14" in cautions(planned(10), athlete(5_000))[0]


@pytest.mark.parametrize(
    ("words", "metres"),
    [
        ("intervals 5x1km", 5000),
        ("intervals 6 × 800 m", 4800),
        ("intervals 2 km + 400m x 5 + 1 km", 5000),
        ("easy 6,5", 6500),
        ("intervals 10x400", None),
        ("intervals 5 times 1 km", None),
        ("easy 6-8 km", None),
        ("intervals 4x5 min", None),
        ("easy 20-30 min", None),
        ("5 km in 30 min", None),
        ("yoga 30 min", None),
        ("7 Jan easy 5 km", None),
        ("6 Jan easy 5 km (as on Sunday, 3 km out)", 5000),
    ],
)
def test_an_edited_distance_is_read_whole_or_refused(words, metres):
    if metres:
        assert read_plan([f"Wed {words}"], GOAL, "km", MONDAY).sessions[0].metres == metres
    else:
        with pytest.raises(Failure, match="Week 1"):
            read_plan([f"Wed {words}"], GOAL, "km", MONDAY)


@given(
    st.sampled_from(SPORTS),
    st.integers(0, 400),
    st.none() | st.integers(21, 160),
    st.sets(st.integers(0, 6), max_size=5),
    st.booleans(),
)
def test_a_plan_from_nothing_is_safe_and_survives_its_dates(sport, start, race_in, days_off, sore):
    first = MONDAY + timedelta(start)
    person = Athlete(
        first_day=first,
        profile=AthleteProfile(),
        habits={},
        days_off=sorted(days_off),
        is_sore=sore,
    ).training_for(sport, None)
    race = {"race_date": first + timedelta(race_in), "race_metres": 5000} if race_in else {}
    goal = Goal(name="start", sport=sport, **race)
    plan = outline(goal, person)
    assert not check(plan, person)
    assert read_plan(write_plan(plan, "km", dated=True), goal, "km", first) == plan


@pytest.mark.parametrize(
    ("weekly", "longest", "first"),
    [(2200, 2200, "walk"), (7500, 2500, "run"), (2500, 10_000, "run")],
)
def test_one_short_jog_does_not_end_a_start_from_nothing(weekly, longest, first):
    habits = {"run": Habit(weekly=weekly, longest=longest, speed=2.5)}
    runner = Athlete(first_day=MONDAY, profile=AthleteProfile(), habits=habits).training_for(
        "run", None
    )
    assert outline(GOAL, runner).sessions[0].sport == first


def test_of_equally_common_weekdays_the_latest_are_the_usual_ones():
    days = [MONDAY - timedelta(back) for back in (28, 20, 19, 11, 10, 2, 1)]  # each weekday once
    noons = [datetime(day.year, day.month, day.day, 12, tzinfo=UTC) for day in days]
    runs = [Activity(str(n), "file", int(n.timestamp()), "run", "", 5000, 1800) for n in noons]
    assert study(runs, AthleteProfile(), MONDAY, UTC).habits["run"].days == [5, 6]


@pytest.mark.parametrize(
    ("days_off", "days"),
    [([1], "Wed Thu Sun"), ([1, 2], "Mon Thu Sun"), ([0, 1, 2], "Thu Sun"), ([6], "Tue Thu Sat")],
)
def test_a_session_on_a_day_off_moves_to_a_free_day_of_its_week(days_off, days):
    person = athlete().model_copy(update={"days_off": days_off})
    plan = adjusted(read_plan([EASY, EASY], GOAL, "km", MONDAY), person)
    assert [f"{session.day:%a}" for session in plan.sessions] == days.split() * 2
