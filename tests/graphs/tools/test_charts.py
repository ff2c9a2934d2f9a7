from datetime import date, timedelta
from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from graphs.tools.charts import ChartPanel, Series, draw
from graphs.tools.tables.results import as_chart
from tests.graphs.tools.tables.asking import query

LONG = "Northern Regional Distribution and Logistics Services Holding Company, depot"


@pytest.mark.parametrize(
    ("names", "series"),
    [([f"{LONG} {n}" for n in range(20)], 2), ([f"S{n}" for n in range(20)], 1), (["A", "B"], 2)],
)
def test_every_bar_has_its_own_name_and_figure_and_none_overlap(names, series, monkeypatch):
    labels = {}

    def measure(figure, *_, **__):
        FigureCanvasAgg(figure).draw()
        (axes,) = figure.axes
        along = max(
            axes.get_xticklabels(),
            axes.get_yticklabels(),
            key=lambda ticks: ticks[0].get_text()[0].isalpha(),
        )
        labels.update(
            names=[t.get_text() for t in along], figures=[t.get_text() for t in axes.texts]
        )
        labels["boxes"] = [text.get_window_extent() for text in [*along, *axes.texts]]

    monkeypatch.setattr(Figure, "savefig", measure)
    values = Series("Sales", [1200.5] * len(names), ["$1,200.50"] * len(names))
    draw(names, [ChartPanel("bar", "Sales", [values] * series)])
    assert len(set(labels["names"])) == len(names)
    assert labels["figures"] == ["$1,200.50"] * len(names) * series
    assert not any(a.overlaps(b) for a, b in combinations(labels["boxes"], 2))


@pytest.mark.parametrize("days", [[0], [0, 1, 2, 300], range(200)], ids=["one", "gap", "many"])
def test_a_line_keeps_the_gaps_between_its_dates_and_names_some_of_them(days, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    dates = [str(date(2026, 1, 1) + timedelta(day)) for day in days]
    table = "Day,Sales\n" + "".join(f"{each},5\n" for each in dates)
    as_chart(query(table, "SELECT Day, Sales FROM t ORDER BY Day"), "line", "")

    (axes,) = figures[0].axes
    places = list(axes.lines[0].get_xdata())
    assert [(place - places[0]) / 86_400 for place in places] == list(days)
    named = {label.get_position()[0]: label.get_text() for label in axes.get_xticklabels()}
    assert named.items() <= dict(zip(places, dates, strict=True)).items()
    assert dates[-1] in named.values()
    assert all(abs(a - b) > (places[-1] - places[0]) / 20 for a, b in combinations(named, 2))
