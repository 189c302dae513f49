"""Points along an axis of numbers, joined, or along one of words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from ..charts import MOST_LINES, LineChart, Point
from ..paper import Paper
from .axes import set_categories, set_x_scale, set_y_scale
from .frame import Legend, Plot
from .marks import GREY, PALE, colour_of, draw_ranges, draw_signs, heights_of, keys_of, marker_of


def draw_lines(axes: Axes, chart: LineChart, paper: Paper) -> Plot:
    points = [point for line in chart.lines for point in line.points]
    categories = list(dict.fromkeys(p.x for p in points if isinstance(p.x, str)))
    crowded = len(chart.lines) > MOST_LINES
    height = paper.plot_height * (1.35 if crowded else 1)
    set_y_scale(axes, chart.y, heights_of(points) + [y for _, y in chart.ideal], paper, height)
    if categories:
        height += set_categories(axes, chart.x, categories, paper)
    else:
        set_x_scale(axes, chart.x, [float(point.x) for point in points], paper)
    axes.grid(axis="y" if categories else "both")
    legend: Legend = {}
    for index, line in enumerate(chart.lines):
        shift = (index - (len(chart.lines) - 1) / 2) * 0.09
        places = [
            categories.index(p.x) + shift if isinstance(p.x, str) else p.x for p in line.points
        ]
        # Earlier lines are thicker, so that they show from under later ones that coincide.
        weight = (1.0 if crowded else 1.35) - 0.3 * index / max(1, len(chart.lines) - 1)
        dashes = "" if categories else "--" if index >= MOST_LINES else "-"
        drawn = draw_line(axes, line.points, places, index, weight, ls=dashes)
        lane = (0, 1) if categories or crowded else (index, len(chart.lines))
        style = in_lane(axes, *lane)
        if crowded:  # Their ranges share one lane, and would add up to solid bars.
            style["alpha"] = PALE / 3
        draw_ranges(axes, places, line.points, color=colour_of(index), **style)
        if line.label:
            legend[line.label] = drawn
    if chart.ideal:
        (legend["ideal"],) = axes.plot(*zip(*chart.ideal, strict=True), ":", color=GREY, zorder=1)
    return Plot(legend | keys_of(points), height)


def in_lane(axes: Axes, lane: int, lanes: int) -> dict[str, Any]:
    """The style that sets the ranges of several lines side by side, where they would mix."""
    points = min(6, 16 / lanes)
    inches = (lane - (lanes - 1) / 2) * points / 72
    shift = ScaledTranslation(inches, 0, axes.figure.dpi_scale_trans)
    return {"lw": points, "transform": axes.transData + shift, "zorder": 1}


def draw_line(
    axes: Axes, points: list[Point], x: Sequence[float], index: int, weight: float, **style: Any
) -> Artist:
    colour = colour_of(index)
    y, low, high = np.array([point.y for point in points]).T
    bound = np.array([point.at_least for point in points])
    shared: dict[str, Any] = {"color": colour, "lw": 1.3 * weight, "clip_on": False}
    own = {"marker": marker_of(index), "ms": 4.2 * weight, **style}
    (drawn,) = axes.plot(x, np.where(bound, np.nan, y), **shared, **own)
    if style["ls"] and bound.any():
        beside = np.convolve(bound, [1, 1, 1])[1:-1] > 0
        axes.plot(x, np.where(beside, y, np.nan), ":", **shared)
    if np.any(low < high):
        axes.vlines(x, low, high, color=colour, lw=1.1, gid="interval")
    draw_signs(axes, x, points, index)
    return drawn
