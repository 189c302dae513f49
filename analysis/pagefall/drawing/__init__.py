"""Charts as matplotlib figures, and as SVG and PDF."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure

from ..charts import (
    AgreementChart,
    BarChart,
    Chart,
    LineChart,
    MemoryChart,
    PagesChart,
    RelativeChart,
    SidesChart,
    TraceChart,
)
from ..paper import SCREEN, Paper
from .bars import draw_relative, draw_stacks
from .fonts import font_families
from .frame import Plot, frame
from .lines import draw_lines
from .marks import GREY
from .recorded import draw_memory, draw_pages
from .sides import draw_agreement, draw_sides
from .trace import draw_trace

# What matplotlib looks up only when it saves. Publishers refuse its usual fonts, of Type 3.
SAVING: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "hatch.linewidth": 0.4,
    "svg.hashsalt": "pagefall",
    "text.hinting": "none",  # Hinted text would be wider in a PNG than it was measured.
}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Users' names may hold dollar signs.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


class PaperFigure(Figure):
    """Embeds TrueType fonts, whoever saves it."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(SAVING):
            super().savefig(*arguments, **options)


@contextmanager
def _style(paper: Paper) -> Iterator[None]:
    fonts = {"font.family": font_families(), "font.size": paper.font_size}
    with matplotlib.style.context(["default", STYLE | SAVING | fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def draw(chart: Chart, paper: Paper = SCREEN) -> Figure:
    """The figure lays itself out whenever it is saved, so its text may still be changed."""
    with _style(paper):
        figure = PaperFigure()
        frame(figure, chart, _plot(figure, chart, paper), paper)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    return figure


def render(chart: Chart, paper: Paper = SCREEN) -> tuple[bytes, bytes]:
    """The chart as SVG and as PDF."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure = draw(chart, paper)
    with _style(paper):
        figure.set_layout_engine(None)  # Laying out takes as long as saving, and once is enough.
        figure.savefig(svg, format="svg", dpi=170, metadata={"Date": None})
        figure.savefig(pdf, format="pdf", dpi=250, metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()


def _plot(figure: Figure, chart: Chart, paper: Paper) -> Plot:
    match chart:
        case RelativeChart():
            return draw_relative(figure.add_subplot(), chart, paper)
        case SidesChart():
            return draw_sides(figure.add_subplot(), chart, paper)
        case AgreementChart():
            return draw_agreement(figure.add_subplot(), chart, paper)
        case LineChart():
            return draw_lines(figure.add_subplot(), chart, paper)
        case BarChart():
            return draw_stacks(figure.add_subplot(), chart, paper)
        case TraceChart():
            return draw_trace(figure, chart, paper)
        case MemoryChart():
            return draw_memory(figure.add_subplot(), chart, paper)
        case PagesChart():
            return draw_pages(figure.add_subplot(), chart, paper)
    raise TypeError(f"there is no way to draw a {type(chart).__name__}")
