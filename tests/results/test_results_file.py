"""Results files as users meet them: through `show`, `merge` and h5py."""

import csv
import io
import re
import shutil
from pathlib import Path

import h5py
import pytest

KEPT = Path(__file__).with_name("format-1.h5")
SMALL = ["saxpy", "--device", "sim", "--size", "1MiB"]


@pytest.fixture
def copy(tmp_path):
    return shutil.copyfile(KEPT, tmp_path / "copy.h5")


def test_a_file_of_format_version_1_opens_whole(pagefall, tmp_path):
    pagefall("merge", KEPT, "-o", "again.h5")
    with h5py.File(KEPT) as old, h5py.File(tmp_path / "again.h5") as new:
        assert dict(old.attrs) == {"format": "pagefall", "format_version": 1}
        assert len(old["cases/id"]) == 12
        for table in old:
            for column in old[table]:
                before, after = old[table][column][:], new[table][column][:]
                if not column.startswith("cliff"):
                    assert before.tobytes() == after.tobytes(), f"{table}/{column}"
        # Cliffs are derived anew. That release overlooked time where it had counters.
        slow = old["cases/slowdown"][:] > 5
        assert list(new["cases/cliff"]) == list(slow | old["cases/cliff"][:].astype(bool))


def test_show_prints_what_run_printed(pagefall):
    printed = pagefall.json("run", *SMALL, "--gpus", "1,2", "--trace", "-o", "a.h5")
    assert pagefall.json("show", "a.h5") == printed
    rows = list(csv.DictReader(io.StringIO(pagefall("show", "a.h5", "--format", "csv").stdout)))
    assert [float(row["speedup"]) for row in rows] == [case["speedup"] for case in printed]


def test_json_has_buffers_totals_and_null_for_the_unmeasured(pagefall):
    cases = pagefall.json("show", KEPT)
    cliff = next(case for case in cases if case["cliff"] and case["workload"] == "mvt")
    matrix = cliff["buffers"][cliff["cliff_buffer"]]
    assert matrix["times_migrated"] == matrix["htod_bytes"] / matrix["bytes"] > 25
    assert sum(each["htod_bytes"] for each in cliff["buffers"].values()) == cliff["htod_bytes"]
    assert cliff["total"]["cpu_faults"] > cliff["cpu_faults"]
    on_host, refused = (case for case in cases if case["device"] == "cpu")
    assert on_host["gpu_faults"] is None and on_host["total"]["htod_bytes"] is None
    assert on_host["staging"] == "direct" and on_host["request"]["size_bytes"] == 2**20
    assert refused["seconds"] is None and refused["checksum"] is None


def test_every_column_is_documented_under_its_table(pagefall, root, tmp_path):
    pagefall("run", *SMALL, "-o", "a.h5")
    _, *sections = (root / "docs/reference/columns.md").read_text().split("\n## ")
    documented = {
        section.split()[0]: set(re.findall(r"\w+", " ".join(re.findall(r"\n- (.*?):", section))))
        for section in sections
    }
    documented["cases"] |= documented["counters"] - {"phase"}
    numbers = {"case", "repetition", "rank", "gpu", "buffer"}  # results-file.md explains them.
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["cases/seconds"].attrs["units"] == "seconds"
        stored = {name: set(table) - numbers for name, table in file.items() if name != "requests"}
    assert {name: columns - numbers for name, columns in documented.items()} == stored


def test_absent_and_unknown_columns_are_tolerated(pagefall, copy):
    with h5py.File(copy, "r+") as file:
        del file["requests/streams"], file["counters/peer_bytes"], file["hints"]
        file["cases/mine"] = [[1, 2]]
    first = pagefall.json("show", copy)[0]
    assert first["peer_bytes"] is None and first["htod_bytes"] > 0


def test_newer_foreign_and_cut_files_are_named_in_one_line(pagefall, copy, tmp_path):
    with h5py.File(copy, "r+") as file:
        file.attrs["format_version"] = 2
    h5py.File(tmp_path / "foreign.h5", "w").close()
    (tmp_path / "cut.h5").write_bytes(KEPT.read_bytes()[:50000])
    for name, words in [("copy", "newer"), ("foreign", "not a Pagefall"), ("cut", "damaged")]:
        (line,) = pagefall("show", f"{name}.h5", status=2).stderr.splitlines()
        assert f"{name}.h5" in line and words in line


def test_merge_reports_duplicates_and_damage_and_keeps_the_rest(pagefall, tmp_path):
    pagefall("run", *SMALL, "-o", "a.h5")
    pagefall("run", *SMALL, "--gpus", "1", "--policy", "um", "--policy", "dev", "-o", "b.h5")
    pagefall("run", *SMALL, "-o", "c.h5")
    (tmp_path / "d.h5").write_text("half a file")
    said = pagefall("merge", ".", "-o", "all.h5", status=1).stderr
    assert said.count("duplicate:") == 1 and "d.h5" in said
    assert len(pagefall.json("show", "all.h5")) == 3
    assert "incomplete" in pagefall("show", "all.h5").stderr
    assert "--force" in pagefall("merge", "a.h5", "-o", "all.h5", status=2).stderr
