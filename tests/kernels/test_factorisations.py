"""The tuned factorisations at sizes that reach several tiles and panels, whole and ragged."""

import pytest

SHAPES = [
    "lud gaussian --set n=644",
    "lud gaussian --set n=259",
    "gramschmidt --set n=260 --set m=1100",
    "gramschmidt --set n=131 --set m=257",
    "gramschmidt --set n=1 --set m=70000",
]


@pytest.mark.parametrize("shape", SHAPES)
def test_panels_give_the_plain_factors_on_any_split(pagefall, shape):
    words = ["run", *shape.split(), "--variant=tuned", "--device=cpu", "--reps=1"]
    cases = pagefall.json(*words, "--check=full", "--policy=dev", "--gpus=3")
    cases += pagefall.json(*words, "--policy=dev", "--gpus=4", "--split=tiles")
    cases += pagefall.json(*words, "--policy=stream", "--gpus=1")
    assert {case["status"] for case in cases} == {"ok"}
    assert len({(case["workload"], case["checksum"]) for case in cases}) == len(cases) // 3
