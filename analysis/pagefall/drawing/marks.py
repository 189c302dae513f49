"""The colours and signs that all figures share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..charts import Point

# Okabe and Ito's colours for colour-blind readers. Markers and hatches repeat what they say.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222", "#999999"]
MARKERS = "osDpPXh*"
HATCHES = ["", "////", "", "....", "", "\\\\\\\\", "", "xx"]
GREY = "#555555"
PALE = 0.3  # The model's range is a pale, broad bar; a bootstrap interval is a thin, solid one.
SIGNS = {
    "past the cliff": ("o", 10),
    "timed out: at least": ("^", 6.5),
    "um timed out: at most": ("v", 6.5),
    "wrong: left out": ("x", 6),
    "no value": ("|", 7),
}


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker_of(index: int) -> str:
    """A colour that comes round again gets another marker."""
    return MARKERS[(index + 3 * (index // len(COLOURS))) % len(MARKERS)]


def heights_of(points: Sequence[Point]) -> list[float]:
    """All that the axis must hold."""
    ranges = [point.model_range for point in points if point.model_range.wide]
    return [value for ends in [*(point.y for point in points), *ranges] for value in ends]


def draw_ranges(
    axes: Axes, places: Sequence[float], points: Sequence[Point], narrow: bool = False, **style: Any
) -> None:
    """Those that are wide, and with `narrow` the others too."""
    ranges = zip(places, (point.model_range for point in points), strict=True)
    if shown := [(x, *ends) for x, ends in ranges if ends.wide or (narrow and ends.known)]:
        axes.vlines(*zip(*shown, strict=True), gid="model-range", **{"alpha": PALE, **style})


def draw_signs(axes: Axes, places: Sequence[float], points: Sequence[Point], index: int) -> None:
    """Marks bounds and cliffs, and just above the axis what has no value: no gap is silent."""
    for words, (marker, size) in SIGNS.items():
        x = [x for x, point in zip(places, points, strict=True) if words in _signs_of(point)]
        y = [point.y.value for point in points if words in _signs_of(point)]
        style: dict[str, Any] = {"ms": size, "mfc": "none" if marker == "o" else "white"}
        if np.isnan(y).any():
            y = [0.03 + 0.02 * (index % len(COLOURS))] * len(x)
            style["transform"] = axes.get_xaxis_transform()
        if x:
            axes.plot(x, y, marker, color=colour_of(index), clip_on=False, zorder=3, **style)


def _signs_of(point: Point) -> list[str]:
    if math.isnan(point.y.value):
        return ["wrong: left out" if point.status == "wrong" else "no value"]
    signs = {
        "past the cliff": point.cliff,
        "timed out: at least": point.at_least,
        "um timed out: at most": point.at_most,
    }
    return [words for words, holds in signs.items() if holds]


def sign(marker: str, size: float, **style: Any) -> Line2D:
    """For a legend."""
    return Line2D(
        [], [], marker=marker, ms=size, **{"ls": "", "mfc": "none", "color": GREY, **style}
    )


def range_key() -> dict[str, Artist]:
    return {"the model's range": Patch(color=GREY, alpha=PALE, lw=0)}


def keys_of(points: Sequence[Point]) -> dict[str, Artist]:
    """The legend's entries for the signs and ranges among `points`."""
    used = {words for point in points for words in _signs_of(point)}
    keys: dict[str, Artist] = {words: sign(*SIGNS[words]) for words in SIGNS if words in used}
    return keys | (range_key() if any(point.model_range.wide for point in points) else {})
