"""Rules that the program and the package both have, because a study can span several files.

`pagefall merge` derives every column anew, which gives the program's answer for made-up cases.
"""

import csv
import io
import itertools
import re
import shutil

import h5py
import numpy as np
import pytest
from made_up import KEPT, made_up
from pagefall import comparison, load, reading, unlabelled
from pagefall.__main__ import main
from pagefall.cliffs import TIMED_PHASES, cliff_buffers, curves_of
from pagefall.matching import METHOD
from pagefall.scaling import scalings_of
from pagefall.sections.phases import PARTS
from pagefall.study import NOT_AS_REQUESTED, Study, choices
from pagefall.tables import csv_text

STATUSES = [
    "ok",
    "wrong",
    "timeout",
    "out_of_memory",
    "unsupported",
    "failed",
    "interrupted",
    "hung",
]
SMALL = ["saxpy", "--size", "1MiB"]


def merged(pagefall, cases):
    made_up(pagefall.folder / "made.h5", cases)
    pagefall("merge", "made.h5", "-o", "merged.h5")
    return load(pagefall.folder / "merged.h5")


def test_the_same_attempt_counts(pagefall):
    cases = [
        {"id": str(n), "seed": n, "status": status, "started": str(day), "times": [1]}
        for n, pair in enumerate(itertools.product(STATUSES, repeat=2))
        for day, status in enumerate(pair)
    ]
    for day, limit in enumerate([9, 1]):
        cases.append({"id": "t", "seed": 99, "status": "timeout", "started": str(day)})
        cases[-1]["timeout_seconds"] = limit
    kept = set(merged(pagefall, cases).cases.attempt)
    study = Study(load(pagefall.folder / "made.h5"))
    assert len(kept) == 65 and {case.row["attempt"] for case in study.cases} == kept


def test_the_same_cases_are_past_the_cliff(pagefall):
    late = {"status": "timeout"}
    second_points = [
        ({"times": [5]}, False),
        ({"times": [5.01]}, True),
        ({"times": [9], "status": "wrong"}, False),
        ({**late, "lower_bound_seconds": 4.99}, False),
        ({**late, "lower_bound_seconds": 5}, True),
        ({**late, "times": [6]}, True),
        ({"times": [5], "htod_bytes": 2500}, False),
        ({"times": [5.01], "htod_bytes": 200}, True),
        ({"times": [1], "htod_bytes": 2501}, True),
        ({**late, "times": [9], "lower_bound_seconds": 9, "htod_bytes": 200}, True),
        ({**late, "times": [1], "htod_bytes": 2501}, True),
    ]
    cases = []
    for seed, (point, _) in enumerate(second_points):
        cases.append({"seed": seed, "ratio": 0, "times": [1], "htod_bytes": 100})
        cases.append({"seed": seed, "ratio": 1, **point})
    curves = curves_of(Study(merged(pagefall, cases)).cases)
    curves.sort(key=lambda curve: curve.cases[0]["seed"])
    expected = [past for _, past in second_points]
    assert [curve.cliff is not None for curve in curves] == expected
    assert [curve.cases[1].row["cliff"] for curve in curves] == expected


def test_the_same_buffer_is_behind_a_cliff(pagefall):
    pagefall("merge", KEPT, "-o", "merged.h5")
    study = Study(load(pagefall.folder / "merged.h5"))
    cliffs = cliff_buffers(study, curves_of(study.cases))
    pairs = [(case.row["cliff_buffer"], name) for case, (name, _) in cliffs.items()]
    assert sorted(pairs) == [(name, name) for name in ("A", "power", "temperature")]


@pytest.mark.parametrize(("scaling", "more_work"), [("strong", 1), ("weak", 2)])
def test_speed_ups_agree(pagefall, scaling, more_work):
    cases = [
        {"gpus": 1, "status": "out_of_memory"},
        {"gpus": 2, "ranks": 2, "times": [10], "kernels": 6, "exchange": 2},
        {"gpus": 2, "times": [8, 8, 9], "kernels": 6, "exchange": np.nan},
        {"gpus": 4, "times": [5], "kernels": 2, "exchange": 1},
    ]
    (line,) = scalings_of(Study(merged(pagefall, [c | {"scaling": scaling} for c in cases])).cases)
    expected = {
        "speedup": [1, 0.8, 1.6 * more_work],
        "kernel_speedup": [1, 0.75, 2 * more_work],
        "efficiency": [1, 0.8, 0.8 * more_work],
    }
    for name, values in expected.items():
        assert [case.row[name] for case in line.cases] == pytest.approx(values)
        assert [getattr(line, name)(case).value for case in line.cases] == pytest.approx(values)


def test_a_flag_that_the_package_has_never_heard_of_tells_cases_apart(pagefall, tmp_path):
    pagefall("predict", *SMALL, "--seed", "1,2", "-o", "old.h5")
    with h5py.File(shutil.copyfile(tmp_path / "old.h5", tmp_path / "new.h5"), "r+") as file:
        file["requests/seed"][:] = 1
        file["requests/turbo"] = [0, 1]
        file["requests/turbo"].attrs.update(kind=np.bytes_("switch"), default=0)
    study = Study(load(tmp_path / "new.h5", tmp_path / "old.h5"))
    found = {(case["turbo"], case["seed"]) for case in study.cases}
    assert found == {(False, 1), (True, 1), (False, 2)} and choices(study.cases) == ["turbo"]


def test_the_file_says_what_the_package_assumes(pagefall, tmp_path):
    (case,) = pagefall.json("predict", *SMALL, "-o", "a.h5")
    with h5py.File(tmp_path / "a.h5") as file:
        assert file.attrs["format_version"] == reading.FORMAT_VERSION
        assert set(file) == {*reading.TABLES, "requests", "facts"}
        assert set(file["requests"]) >= NOT_AS_REQUESTED | set(METHOD)
        columns = {**file["cases"], **file["gpus"], **file["requests"]}
        assert {n: columns[n].attrs["kind"].decode() for n in unlabelled.KINDS} == unlabelled.KINDS
    assert load(KEPT).defaults.items() < load(tmp_path / "a.h5").defaults.items()
    phases = list(case["phases"])
    assert sorted([*itertools.chain(*PARTS.values()), "check"]) == sorted(phases)
    assert phases[phases.index("load") : phases.index("host") + 1] == TIMED_PHASES


def test_the_same_cells_are_kept_from_spreadsheets(pagefall):
    words = ["=a", " +a", "-a", "@a", "\ta", "a=", "a,b"]
    merged(pagefall, [{"seed": n, "reason": word} for n, word in enumerate(words)])
    rows = csv.DictReader(io.StringIO(pagefall("show", "merged.h5", "--format", "csv").stdout))
    assert [row["reason"] for row in rows] == next(csv.reader([csv_text([words])]))


@pytest.mark.parametrize("command", ["report", "compare"])
def test_both_take_the_same_flags(pagefall, capsys, command):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    helps = capsys.readouterr().out, pagefall(command, "--help").stdout
    package, program = (set(re.findall(r"--[a-z-]+", each)) for each in helps)
    assert package == program
    assert command == "report" or f"({comparison.THRESHOLD:.0%})" in helps[1]
