"""The study's main figures, and figures and tables as a paper needs them."""

import io
import re
import shutil
import subprocess
import sys

import pytest
from made_up import KEPT, made_up
from matplotlib.image import imread
from pagefall import BadInput, figures, load
from pagefall.latex import table_latex
from pagefall.origin import Platform
from pagefall.paper import Paper
from pagefall.report import write_report
from pagefall.tables import Cell, Table
from reports import HOSTILE, columns_of, curve, legend_of, modelled, report_on, segments_of

LATE = {"status": "timeout", "lower_bound_seconds": 100}


def figures_of(tmp_path, cases, **options):
    return figures(load(made_up(tmp_path / "a.h5", cases)), **options)


def test_one_figure_has_the_slow_down_of_fourteen_workloads(tmp_path):
    cases = [case for n in range(1, 14) for case in curve(f"w{n:02}", n, n * n)]
    cases += [{**case, "size_bytes": 2**20} for case in curve("w14", 4, LATE)]
    cases += [{**case, "policy": "ab"} for case in curve("w01", 1, 7)]
    index = report_on(tmp_path, cases, most_figures=1)
    drawn = index.parent / "figures/slow-down-against-ratio.csv"
    rows = columns_of(drawn, "slow-down", "lower_bound")
    assert rows[::2] == [("1.0", "False")] * 14
    assert rows[1::2] == [*((f"{n}.0", "False") for n in range(1, 14)), ("25.0", "True")]
    assert b"Type3" not in drawn.with_suffix(".pdf").read_bytes()
    handles = figures(load(tmp_path / "a.h5"))[drawn.stem].legends[0].get_lines()[:14]
    assert len({(line.get_color(), line.get_linestyle()) for line in handles}) == 14


def test_bars_give_each_policy_relative_to_um_and_keep_bounds_as_bounds(tmp_path):
    cases = curve("gemm", 2, 4, LATE, LATE)
    cases += [{**case, "policy": "ab"} for case in curve("gemm", 6, LATE, 5, LATE)]
    cases += [{"workload": w, "times": [4]} for w in ("mvt", "nw")]
    cases += [{"workload": w, "policy": "pf", "times": [t]} for w, t in [("mvt", 1), ("nw", 8)]]
    index = report_on(tmp_path, cases, most_figures=2, workloads=["gemm"])
    drawn = index.parent / "figures/gemm-policies-relative-to-um.csv"
    assert columns_of(drawn, "time relative to um", "lower_bound", "upper_bound") == [
        ("3.0", "False", "False"),
        ("25.0", "True", "False"),
        ("0.05", "False", "True"),
        ("", "False", "False"),
    ]
    (axes,) = figures(load(tmp_path / "a.h5"))["policies-relative-to-um"].axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["mvt", "nw"]
    assert [bar.get_y() + bar.get_height() for bar in axes.patches] == [0.25, 2]


def test_a_figure_shows_a_wide_range_as_the_models_and_not_as_an_interval(tmp_path):
    cases = curve("gemm", modelled(1, 1.5, 2), modelled(3, 30, 80))
    index = report_on(tmp_path, cases, most_figures=1)
    name = "gemm-time-against-ratio-modelled"
    rows = columns_of(index.parent / f"figures/{name}.csv", "low", "model_low", "model_high")
    assert rows == [("", "1.0", "2.0"), ("", "3.0", "80.0")]
    figure = figures(load(tmp_path / "a.h5"))[name]
    assert segments_of(figure, "model-range") == [[[1, 3], [1, 80]]]
    assert segments_of(figure, "interval") == [] and "the model's range" in legend_of(figure)
    assert figure.axes[0].get_ylim()[1] > 80


@pytest.mark.parametrize(("width", "inches", "titles"), [("column", 3.33, 1), ("127mm", 5, 0)])
def test_nothing_is_clipped_or_written_over(tmp_path, width, inches, titles):
    long = {"machine": "A card with a very long name indeed " * 2}
    cases = [
        {**case, **long, "policy": policy, "workload": "syr2k-with-a-long-name"}
        for policy in ("um", "temperature=ab@1-3+pl@0+pf@0,power=rm+pf,next=pl@own+ab@halo")
        for case in curve("", modelled(1e-4, 1e-3, 1), modelled(1e7, 4e7, 9e8))
    ]
    drawn = figures_of(tmp_path, cases, width=width, titles=bool(titles))
    assert len(drawn) == 2
    for figure in drawn.values():
        assert figure.get_figwidth() == pytest.approx(inches)
        words = [text.get_text() for text in figure.texts]
        assert "MODELLED" in words and len(words) == 1 + 2 * titles
        boxes = [each.get_window_extent() for each in [*figure.texts, *figure.legends]]
        (axes,) = figure.axes
        boxes.append(axes.get_tightbbox())
        for n, box in enumerate(boxes):
            assert all(figure.bbox.contains(*corner) for corner in box.corners())
            assert box.count_overlaps(boxes[:n]) == 0


def test_a_line_of_four_gpus_per_rank_passes_through_one_rank_of_four(tmp_path):
    spreads = [(1, 1), (2, 1), (4, 1), (2, 2), (4, 4), (8, 8), (8, 2)]
    cases = [{"gpus": gpus, "ranks": ranks, "times": [8 / gpus]} for gpus, ranks in spreads]
    figure = figures_of(tmp_path, cases)["gemm-speed-up-against-gpus"]
    assert legend_of(figure)[:3] == ["one rank", "1 GPU per rank", "4 GPUs per rank"]
    drawn = [list(line.get_xdata()) for line in figure.axes[0].lines[:3]]
    assert drawn == [[1, 2, 4], [1, 2, 4, 8], [1, 4, 8]]


def test_a_png_has_no_text_at_its_edge(tmp_path):
    cases = [
        {**case, "machine": "gaps are where the model sampled " * 5} for case in curve("gemm", 1, 2)
    ]
    png = io.BytesIO()
    figures_of(tmp_path, cases, width="column")["gemm-time-against-ratio"].savefig(png, dpi=110)
    png.seek(0)
    assert imread(png)[:, -2:].min() == 1


def test_files_are_named_for_what_sets_them_apart(tmp_path):
    policies = ["um", *(f"ab@{n}" for n in range(8))]
    cases = [
        {**case, "policy": policy, "gpus": gpus}
        for gpus in (1, 2)
        for policy in policies[: 9 if gpus == 1 else 2]
        for case in curve("gemm", 1, 2)
    ]
    cases += [{**case, "machine": m} for m in ("V100", "A100") for case in curve("mvt", 1, 2)]
    cases += curve("nw", 1, 2) + curve("nw", modelled(1, 1, 1), modelled(2, 2, 2))
    cases += curve("a/b", 1, 2) + curve("a.b", 1, 2)
    names = {name for name in figures_of(tmp_path, cases) if "-time-against-ratio" in name}
    assert {name.replace("-time-against-ratio", "") for name in names} == {
        "gemm-1-gpu-um-to-ab-2",
        "gemm-1-gpu-ab-3-to-ab-7",
        "gemm-2-gpus",
        "mvt-v100-cuda",
        "mvt-a100-cuda",
        "nw",
        "nw-modelled",
        "nw-measured-and-modelled",
        "a-b",
        "a-b_2",
    }


def test_a_figure_from_python_can_be_restyled_and_still_embeds_its_fonts():
    drawn = figures(load(KEPT), workloads=["mvt"])
    name = "mvt-time-against-ratio-modelled"
    left = drawn[name].axes[0].get_position().x0
    drawn[name].axes[0].set_ylabel("my own\nlong\nlabel", size=16)
    pdf = io.BytesIO()
    drawn[name].savefig(pdf, format="pdf")
    assert drawn[name].axes[0].get_position().x0 > left + 0.1
    assert b"FontFile2" in pdf.getvalue() and b"Type3" not in pdf.getvalue()
    with pytest.raises(KeyError, match="no figure 'gemm'"):
        drawn["gemm"]
    for width in ("wide", "3", "1in", "1e9cm"):
        with pytest.raises(BadInput, match="column, page, screen or a length"):
            figures(load(KEPT), width=width)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_of_a_report_fit_their_width_in_pdflatex(pagefall, tmp_path):
    odd = HOSTILE + ' é ß 中 “[*]” "~#'
    cases = curve(odd, modelled(1, 2, 9), modelled(3, 30, 80), LATE)
    cases += [{"seed": n, "status": "failed", "reason": odd * 3} for n in range(30)]
    cases += [
        {**case, "policy": f"temperature=ab@1-{n}+pl@0,power=rm+pf"}
        for n in range(2, 12)
        for case in curve("hotspot", modelled(1e-4, 1e-3, 1), modelled(1e4, 4e4 * n, 9e8))
    ]
    results = load(made_up(tmp_path / "a.h5", cases))
    flags = ["--width", "column", "--titles", "off", "--max-figures", 1, "-o", "column"]
    pagefall("report", "a.h5", KEPT, *flags, env={"PAGEFALL_PYTHON": sys.executable})
    (figure,) = tmp_path.glob("column/figures/*.pdf")
    assert b"/MediaBox [ 0 0 239.76 " in figure.read_bytes()
    lines = [r"\documentclass{article}\usepackage{graphicx}\begin{document}"]
    lines += [rf"\includegraphics{{column/figures/{figure.name}}}\clearpage"]
    for width, length in [("screen", r"\textwidth"), ("column", "3.33in"), ("page", "7in")]:
        if width != "column":
            write_report(results, tmp_path / width, most_figures=0, width=width)
        tables = [path.relative_to(tmp_path) for path in tmp_path.glob(f"{width}/tables/*.tex")]
        assert len(tables) > 3
        lines += [rf"\columnwidth={length}", *(rf"\input{{{path}}}\clearpage" for path in tables)]
    (tmp_path / "paper.tex").write_text("\n".join([*lines, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and (tmp_path / "paper.pdf").exists(), done.stdout[-3000:]
    assert re.findall(r"(?:Overfull|Float too large).*\n.*", done.stdout) == []


def test_a_table_that_is_divided_keeps_every_cell_beside_its_label():
    rows = [[Cell(f"case{r}"), *(Cell(f"{r}.{c:03}", 1) for c in range(30))] for r in range(3)]
    table = Table("", "", Platform("measured", "", "", ""), ["", *map(str, range(30))], rows)
    latex = table_latex(table, Paper(3.33))
    assert latex.count(r"\begin{table}") > 1
    for r, row in enumerate(rows):
        lines = re.findall(rf"^case{r} & (.*) \\\\$", latex, re.M)
        assert " & ".join(lines).split(" & ") == [cell.text for cell in row[1:]]
