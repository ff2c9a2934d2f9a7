"""The totals of a recording's points."""

from graphs.coach.importers.tracks import Point, summarise


def test_a_position_of_zero_zero_costs_no_distance():
    start, end = Point(latitude=59.9, longitude=10.7), Point(latitude=59.91, longitude=10.7)
    assert round(summarise([[start, Point(latitude=0, longitude=0), end]]).metres) == 1113
