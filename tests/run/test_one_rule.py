"""`plan`, `predict` and `advise` follow the rules that a run does."""

import re

import pytest
from stand_in import stand_in

JOB = """workload: saxpy
machine: v100
size: [10GiB, 40GiB, 200GiB]
gpus: [1, 4]
scaling: [strong, weak]
policy: [um, dev]
ratio: [0, 0.5]
"""
STREAMED = """workload: [lud, gemm, hotspot, nw]
machine: v100
size: 24MiB
gpus: [1, 3]
policy: stream
ratio: [0.5, 8]
groups: [{}, {size: 200GiB, workload: saxpy, ratio: 0}, {size: 256MiB, workload: mvt, ratio: 100}]
"""


@pytest.mark.parametrize("job", [JOB, STREAMED], ids=["resident", "streamed"])
def test_plan_skips_exactly_what_predict_cannot_run_and_for_the_same_reason(pagefall, job):
    (pagefall.folder / "job.yaml").write_text(job)
    planned = pagefall.json("plan", "job.yaml", "--predict", "off")
    predicted = pagefall.json(
        "predict", "job.yaml", status=1, env={"PAGEFALL_MODEL_EFFORT": "0.01"}
    )
    assert {case["status"] for case in predicted} == {"ok", "unsupported", "out_of_memory"}
    reasons = sorted(case["reason"] for case in predicted)
    assert sorted(case["skip"] or "" for case in planned) == reasons


def test_advise_prints_the_calls_of_a_run_in_their_order(pagefall, tmp_path):
    words = ["gemm", "--size", "256MiB", "--gpus", "2", "--ratio", "0"]
    (best,) = pagefall.json("advise", *words, "--up-to", "0.02")["best"]
    assert "rm" in best["policy"]
    lines = best["cuda_calls"]
    before_the_fill = lines[: lines.index("// After the host has filled the inputs:")]
    printed = re.findall(r"cudaMemAdviseSet(\w+)", "".join(before_the_fill))

    gpus = stand_in(tmp_path).need_managed()
    gpus.case(f"gemm --size 200KB --gpus 2 --policy {best['policy']}")
    made = [call.split()[3].title().replace("_", "") for call in gpus.calls("cudaMemAdvise")]
    assert printed == made


def test_a_window_takes_no_more_room_than_its_whole_buffer(pagefall):
    # Its kernels leave out the first column of the scores, whose rows have 16 n + 1 cells.
    (case,) = pagefall.json("predict", "nw", "--size=4GiB", "--policy=dev", "--ratio=0")
    assert (case["status"], case["achieved_ratio"]) == ("ok", 0)
