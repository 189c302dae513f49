"""Speed-up and efficiency."""

import math
from collections.abc import Callable

from .. import text
from ..charts import Line, Panel, Point, Scale, Section, panels_of
from ..scaling import Scaling, scalings_of
from ..stats import Estimate
from ..study import SPREAD, Case, Study, describe, describe_shared, grouped, varying
from ..tables import Cell, Table, number_cell, time_cell

ONE_RANK = "one rank"


def section(_: Study, cases: list[Case]) -> Section:
    scalings = scalings_of(cases)
    result = Section(
        "scaling",
        "Scaling",
        "Against the same case on the fewest GPUs. GPUs of one rank share an allocation, and ranks "
        "exchange boxes; the table says which applies. Imbalance is the busiest GPU's kernel time "
        "over the mean, less 1. At a ratio every GPU has the same room, so more GPUs also bring "
        "more memory, and efficiency can exceed 100%. Kernel speed-up counts kernels and exchanges "
        "alone, without loading or host steps.",
        tables=[_table(scalings)] if scalings else [],
    )
    for panel in panels_of([scaling.cases for scaling in scalings], *SPREAD):
        first = panel.series[0][0]
        x = Scale("partitions of one card" if first["partitions"] else "GPUs", "count")
        counts = sorted({case["gpus"] for series in panel.series for case in series})
        for y, figure in [
            (Scale("speed-up", "factor"), Scaling.speedup),
            (Scale("kernel speed-up", "factor"), Scaling.kernel_speedup),
            (Scale("efficiency", "percent"), Scaling.efficiency),
        ]:
            chart = panel.chart(f"{y.label} against GPUs", x, y, _lines(panel, figure))
            if not any(point.y.value > 0 for line in chart.lines for point in line.points):
                continue
            if y.label == "efficiency":
                chart.ideal = [(counts[0], 1), (counts[-1], 1)]
            elif all(series[0]["gpus"] == counts[0] for series in panel.series):
                chart.ideal = [(count, count / counts[0]) for count in counts]
            result.charts.append(chart)
    return result


def _lines(panel: Panel, figure: Callable[[Scaling, Case], Estimate]) -> list[Line]:
    lines = []
    for label, series in zip(panel.labels, panel.series, strict=True):
        for layout, cases in _layouts(series).items():
            points = [Point(case["gpus"], figure(Scaling(series), case)) for case in cases]
            lines.append(Line(", ".join(filter(None, [label, layout])), points))
    return lines


def _layouts(series: list[Case]) -> dict[str, list[Case]]:
    """One line, unless some number of GPUs was spread over ranks in more than one way."""
    if len({case["gpus"] for case in series}) == len(series):
        return {"": series}
    layouts = grouped(series[1:], _layout)
    for layout, cases in layouts.items():
        # One rank of four GPUs is also where the line of four to a rank begins.
        alone = [case for case in layouts.get(ONE_RANK, []) if _per_rank(case) == layout]
        layouts[layout] = [*alone[:1], *cases]
    return {layout: [series[0], *cases] for layout, cases in layouts.items()}


def _layout(case: Case) -> str:
    return ONE_RANK if case["ranks"] == 1 else _per_rank(case)


def _per_rank(case: Case) -> str:
    gpus = case["gpus_per_rank"] or math.ceil(case["gpus"] / case["ranks"])
    return f"{text.count(gpus, 'GPU')} per rank"


def _table(scalings: list[Scaling]) -> Table:
    bases = [scaling.base for scaling in scalings]
    axes = [axis for axis in varying(bases) if axis not in SPREAD] or ["workload"]
    rows = [
        [
            Cell(describe(case, axes)),
            Cell(describe(case, ["gpus"]), case["gpus"]),
            number_cell(case["ranks"]),
            Cell(case.row["sharing"]),
            time_cell(case),
            number_cell(scaling.speedup(case).value, text.factor),
            number_cell(scaling.efficiency(case).value, text.percent),
            number_cell(case.figure("exchange_share"), _share),
            number_cell(case.figure("imbalance"), _share),
            number_cell(scaling.kernel_speedup(case).value, text.factor),
        ]
        for scaling in scalings
        for case in scaling.cases
    ]
    headings = ["Case", "Devices", "Ranks", "Sharing", "Time", "Speed-up", "Efficiency"]
    headings += ["Exchange share", "Imbalance", "Kernel speed-up"]
    subtitle = describe_shared(bases, SPREAD)
    return Table("Scaling", subtitle, bases[0].platform, headings, rows)


def _share(value: float) -> str:
    return text.percent(round(value, 3))
