"""The totals of a recording's points."""

from graphs.coach.importers.tracks import TrackPoint, summarise


def test_a_position_of_zero_zero_costs_no_distance():
    start, end = (
        TrackPoint(latitude=59.9, longitude=10.7),
        TrackPoint(latitude=59.91, longitude=10.7),
    )
    assert round(summarise([[start, TrackPoint(latitude=0, longitude=0), end]]).metres) == 1113
