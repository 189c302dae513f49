"""The report's words, figures and files."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from made_up import KEPT, made_up
from pagefall import BadInput, load
from pagefall.drawing import draw
from pagefall.report import write_report
from pagefall.sections import SECTIONS
from pagefall.study import Study
from reports import HOSTILE, report_on, rows_of, words_of

CURVES = [
    {"ratio": 0, "times": [1.9, 2, 2.1]},
    {"ratio": 1, "times": [4, 4, 4]},
    {"ratio": 2, "status": "timeout", "lower_bound_seconds": 600},
    {"ratio": 0, "policy": "B=ab", "times": [2, 2.05, 2.1]},
    {"ratio": 1, "policy": "B=ab", "times": [0.001], "status": "wrong", "reason": "NaN at 3"},
    {"ratio": 2, "policy": "B=ab", "times": [6, 6, 6]},
]


def charts_of(path):
    study = Study(load(path))
    return {c.title: c for make in SECTIONS for c in make(study, study.cases).charts}


def test_time_outs_are_lower_bounds_and_wrong_results_are_left_out_visibly(tmp_path):
    index = report_on(tmp_path, CURVES)
    words = words_of(index)
    assert "between ratio 1 and 2, where it takes at least 300× as long" in words
    assert "“B=ab” wins, at least 100× as fast as “um”" in words
    assert "level, within the noise" in words
    assert "Wrong results, left out of every figure: 1 case" in words and "NaN at 3" in words
    assert "Not measured in 4 cases" in words
    drawn = rows_of(index.parent / "figures/gemm-time-against-ratio.csv")
    assert [row["time (seconds)"] for row in drawn] == ["2.0", "4.0", "600.0", "2.05", "", "6.0"]
    assert [row["lower_bound"] for row in drawn].index("True") == 2
    assert b"Type3" not in (index.parent / "figures/gemm-time-against-ratio.pdf").read_bytes()


def test_a_figure_has_a_log_axis_for_decades_and_says_what_it_shows(tmp_path):
    for source, label in [("modelled", "MODELLED"), ("measured", "measured")]:
        path = made_up(tmp_path / source, [{**case, "source": source} for case in CURVES])
        figure = draw(charts_of(path)["gemm: time against ratio"])
        assert label in [text.get_text() for text in figure.texts]
    assert figure.axes[0].get_yscale() == "log"
    assert {"timed out: at least", "wrong: left out"} < {
        t.get_text() for t in figure.legends[0].texts
    }


def test_sizes_settings_and_hardware_counters_each_get_their_figure(tmp_path):
    cases = [{"size_bytes": 2**n, "footprint_bytes": 2**n, "times": [n, 3 * n]} for n in (20, 30)]
    cases += [{"threads": n, "times": [1 / n]} for n in (32, 1024)]
    cases += [{"staging": "async", "threads": 32, "times": [1]}]
    metrics = [(2, "fp32_instructions", 30), (2, "control_instructions", 10)]
    metrics += [(2, "l1_load_miss_rate", 0.5), (4, "l1_load_miss_rate", 0.25)]
    charts = charts_of(made_up(tmp_path / "a.h5", cases, metrics))
    spreads = [point.y.value for point in charts["gemm: spread against size"].lines[0].points]
    assert spreads == pytest.approx([2**-0.5] * 2)
    assert [point.x for point in charts["gemm: time against threads"].lines[0].points] == [32, 1024]
    assert [p.x for p in charts["gemm: time by staging"].lines[0].points] == ["direct", "async"]
    assert charts["instruction mix"].stacks["control"][0] == 0.25
    assert charts["l1 load miss rate"].ends == ["50%", "25%"]
    for chart in charts.values():
        assert draw(chart).axes[0].has_data()


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([{"times": [0.25]}], "it takes 250 ms (1 repetition)"),
        (
            [{"status": "failed", "reason": "Xid 79", "ratio": r} for r in (0, 1)],
            "2 cases ended as failed, such as: Xid 79",
        ),
        ([], "hold no case"),
    ],
)
def test_small_and_failed_studies_give_sensible_reports(tmp_path, cases, expected):
    assert expected in words_of(report_on(tmp_path, cases))


def test_a_report_says_which_of_its_settings_the_model_ignores(tmp_path):
    for source, warns in [("modelled", True), ("measured", False)]:
        cases = [{"source": source, "staging": way, "times": [1]} for way in ("direct", "async")]
        words = words_of(report_on(tmp_path, cases))
        assert ("The model ignores --staging" in words) == warns and "--pipeline" not in words


def test_users_text_stays_text(tmp_path):
    names = {"workload": HOSTILE, "machine": HOSTILE, "reason": HOSTILE + "\x1b"}
    cases = [{**case, **names, "policy": HOSTILE + case.get("policy", "")} for case in CURVES]
    index = report_on(tmp_path, cases)
    assert "<script" not in index.read_text() and HOSTILE in words_of(index)
    cells = [c for path in index.parent.glob("*/*.csv") for r in rows_of(path) for c in r.values()]
    assert "'" + HOSTILE in cells and not any(cell.startswith("=") for cell in cells)
    latex = "".join(path.read_text() for path in index.parent.glob("tables/*.tex"))
    assert r"\_\%\& \symbol{36}x\textasciicircum{}\{2 \textbackslash{}input" in latex
    assert "<script>" not in latex and r"\input" not in latex


def test_a_report_replaces_an_earlier_one_but_nothing_else(tmp_path):
    index = report_on(tmp_path, CURVES, most_figures=0)
    assert "0 of 1 figures are drawn" in words_of(index)
    (index.parent / "tables/mine.csv").write_text("mine")
    assert (index.parent / "tables/cliffs.csv").exists()
    report_on(tmp_path, CURVES[:1])
    assert (index.parent / "tables/mine.csv").exists()
    assert not (index.parent / "tables/cliffs.csv").exists()
    index.write_text("my home page")
    with pytest.raises(BadInput, match="--force"):
        report_on(tmp_path, CURVES[:1])


def test_the_program_hands_over_or_says_what_python_lacks(pagefall, tmp_path):
    (tmp_path / "statistics.py").write_text("raise SystemExit('imported by mistake')")
    python = {"PAGEFALL_PYTHON": sys.executable}
    pagefall(
        "report", KEPT, "--max-figures", "0", "--workload", "mvt", "-o", "my report", env=python
    )
    words = words_of(tmp_path / "my report/index.html")
    assert "Buffer A causes it" in words and "hotspot" not in words
    refused = pagefall("report", KEPT, "-o", "other", env={"PAGEFALL_PYTHON": "false"}, status=2)
    assert "PAGEFALL_PYTHON" in refused.stderr and not (tmp_path / "other").exists()


# Runs beside the report, since the report's own policy allows no script.
INSPECTOR = """<iframe src="report/index.html" width="1200" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({
    images: [...page.images].map(image => image.naturalWidth),
    links: [...page.links].map(link => link.getAttribute('href')),
    anchors: [...page.querySelectorAll('[id]')].map(element => '#' + element.id),
    sources: [...page.querySelectorAll('[src], link')].map(e => (e.src || e.href).slice(0, 5)),
    requests: this.contentWindow.performance.getEntriesByType('resource').length,
    width: page.documentElement.scrollWidth,
  })"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_file_of_format_version_1_gives_a_page_that_chromium_shows_offline(tmp_path):
    index = write_report(load(KEPT), tmp_path / "report", most_figures=11)
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile"]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    page = json.loads(re.search("<body>(.*)</body>", dom, re.S)[1])
    assert len(page["images"]) == 11 and min(page["images"]) > 400
    assert page["requests"] == 0 and set(page["sources"]) == {"data:"} and page["width"] <= 1200
    assert all(link in page["anchors"] or (index.parent / link).is_file() for link in page["links"])
    names = " ".join(path.stem for path in index.parent.glob("figures/*.pdf"))
    kinds = "time-against-ratio bytes-moved time-in-paging gpu-faults speed-up against-size phases"
    assert [kind for kind in kinds.split() if kind not in names] == []
