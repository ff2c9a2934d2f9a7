"""Bar and line charts as PNG images. Workers import this, so it stays light."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise
from math import nan
from os.path import commonprefix
from textwrap import fill
from typing import Any, Literal

from graphs.text.phrases import shorten

ChartKind = Literal["bar", "line"]

_COLOURS = ("#1264a3", "#e0892d", "#007a5a", "#c4314b", "#7c5cb0", "#616061")
MAX_SERIES = len(_COLOURS)
_MOST_LABELS = 14
_CHARS_ACROSS = 85
_POINT_LABEL = {
    "textcoords": "offset points",
    "ha": "center",
    "size": 9,
    "bbox": {"color": "white", "alpha": 0.85, "pad": 0.5},
}
_SLANTED = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
_NAME_WIDTH, _LONGEST_NAME = 36, 64
# Matplotlib's own font has no Chinese, Japanese or Korean, so it borrows one that is installed.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Hiragino Sans", "Yu Gothic")


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    labels: Sequence[str]  # each value as it is written beside its mark


@dataclass(frozen=True)
class ChartPanel:
    kind: ChartKind
    title: str
    series: Sequence[Series]
    has_scale: bool = True  # False where the labels say it all, as a pace's do
    is_last_partial: bool = False  # the last bar is pale


def draw(
    categories: Sequence[str],
    panels: Sequence[ChartPanel],
    category_name: str = "",
    places: Sequence[float] = (),
) -> bytes:
    """Draw panels one above the other, over the same categories. Call it in a worker.

    `places` set a line's points apart by their dates or numbers, in rising order.
    """
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    installed = {font.name for font in font_manager.fontManager.ttflist}
    style: dict[Any, Any] = {
        "font.family": [font for font in _FONTS if font in installed],
        "text.parse_math": False,  # "$5 to $9" is not a formula
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
    }
    names = _short_names(categories)
    places = places or range(len(names))
    is_bars = [panel.kind for panel in panels] == ["bar"]
    series = panels[0].series
    figures = max((len(label) for each in series for label in each.labels), default=0)
    widest = max(*map(len, names), (figures + 1) * len(series) * 1.2)
    # Bars lie down unless every name and figure has room to stand level.
    is_lying = is_bars and (widest + 2) * len(names) > _CHARS_ACROSS
    height = 2.6 + 1.9 * len(panels)
    if is_lying:
        names = [fill(name, _NAME_WIDTH) for name in names]
        lines = max(name.count("\n") + 1 for name in names)
        height = max(4.5, 1.4 + len(names) * (0.12 + max(0.17 * lines, 0.19 * len(series))))
    with rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = Figure((9, height), layout="constrained")
        shares = [2, *[1] * (len(panels) - 1)]
        every = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=shares)[:, 0]
        for axes, panel in zip(every, panels, strict=True):
            _draw_panel(axes, panel, places, is_lying=is_lying)
        along = every[-1].yaxis if is_lying else every[-1].xaxis
        if is_bars:
            along.set_ticks(places, names)
        else:
            _name_some_places(along, places, names)
        along.set_label_text(category_name[:80])
        figure.savefig(image := BytesIO(), format="png", dpi=130)
    return image.getvalue()


def _name_some_places(axis: Any, places: Sequence[float], names: Sequence[str]) -> None:
    """Name as many places as have room, at a slant if the names would touch."""
    shown = _labelled(places, _MOST_LABELS)
    ticks, labels = [places[index] for index in shown], [names[index] for index in shown]
    gap = min((abs(a - b) / (places[-1] - places[0]) for a, b in pairwise(ticks)), default=1)
    is_crowded = max(map(len, labels)) + 1 > _CHARS_ACROSS * gap
    axis.set_ticks(ticks, labels, **(_SLANTED if is_crowded else {}))


def _short_names(categories: Sequence[str]) -> list[str]:
    """Shorten long names to their start, and the words that tell each from the others."""
    whole = [" ".join(name.split()) for name in categories]
    cuts = [shorten(name, _LONGEST_NAME) for name in whole]
    names = list(cuts)
    for index, cut in enumerate(cuts):
        alike = [name for name, other in zip(whole, cuts, strict=True) if other == cut]
        if len(set(alike)) > 1:
            shared = commonprefix(alike)  # noqa: RUF071 (these are no paths)
            start = max(len(shared) - 15, 0)
            names[index] = f"{cut[:24].rstrip()}… {shorten(whole[index][start:], 36)}"
    is_taken = len(set(names)) < len(set(whole))
    return [f"{number}. {name}" for number, name in enumerate(names, 1)] if is_taken else names


def _labelled(places: Sequence[float], most: float) -> list[int]:
    """Return the indexes of the places that have room for a label, from the last backwards."""
    chosen = [len(places) - 1]
    for index in reversed(range(len(places) - 1)):
        if places[chosen[-1]] - places[index] >= (places[-1] - places[0]) / most:
            chosen.append(index)
    return chosen


def _draw_panel(axes: Any, panel: ChartPanel, places: Sequence[float], *, is_lying: bool) -> None:
    width = 0.76 / len(panel.series)
    for number, (series, colour) in enumerate(zip(panel.series, _COLOURS, strict=False)):
        values = [nan if value is None else value for value in series.values]
        most = min(_MOST_LABELS, _CHARS_ACROSS / max(1, *map(len, series.labels)))
        # Lines that cross would write their figures over each other.
        worded = _labelled(places, most) if len(panel.series) == 1 else []
        if panel.kind == "bar" and (is_lying or len(places) <= most):
            worded = list(range(len(values)))
        labels = [label if index in worded else "" for index, label in enumerate(series.labels)]
        if panel.kind == "line":
            marker = "o" if len(values) <= 60 else ""
            axes.plot(places, values, color=colour, marker=marker, label=series.name)
            for point, label in zip(zip(places, values, strict=True), labels, strict=True):
                axes.annotate(label, point, (0, 7), **_POINT_LABEL)
            continue
        middles = [place - 0.38 + width * (number + 0.5) for place in places]
        bars = (axes.barh if is_lying else axes.bar)(middles, values, width, color=colour)
        bars.set_label(series.name)
        bars[-1].set_alpha(0.35 if panel.is_last_partial else 1)
        axes.bar_label(bars, labels, padding=3, size=9)

    scale = axes.xaxis if is_lying else axes.yaxis
    scale.set_major_formatter("{x:,.12g}")
    scale.get_major_locator().set_params(nbins=4 if is_lying else "auto")
    axes.set_title(fill(panel.title[:160], 55 if is_lying else 80))
    if is_lying:
        axes.margins(x=0.3)
        axes.set_ylim(len(places) - 0.4, -0.6)
    else:
        axes.margins(y=0.14 if panel.kind == "bar" else 0.3)
    if not panel.has_scale:
        scale.set_ticks([])
    elif len(panel.series) == 1:
        scale.set_label_text(panel.series[0].name[:60])
    if len(panel.series) > 1:
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)
