"""Stored breakpoints follow their steps. Whole installations are in `tests/bot/turns`."""

from graphs.timeline.breakpoints import Breakpoints


def test_a_breakpoint_at_a_former_node_moves_to_the_step_that_does_its_work():
    stored = ["judge", "research/judge", "research/revise", "research/gather", "research/admit"]
    assert Breakpoints(before=stored).before == (
        *("check/judge", "check/revise"),
        *("research/reflect", "research/quote"),
    )


def test_other_breakpoints_stay():
    stored = ("think", "check", "check/judge", "research/check", "planner/revise", "poet/judge")
    assert Breakpoints(after=stored).after == stored
