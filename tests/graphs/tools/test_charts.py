from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from graphs.tools.charts import ChartPanel, Series, draw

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
