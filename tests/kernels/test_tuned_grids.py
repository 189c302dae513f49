"""The tuned grid, learning and stencil kernels, at sizes with whole tiles and ragged ones."""

import pytest

CASES = [
    # Tiles of 256 columns and 32 rows; from n = 2,048 on they have several batches of rows.
    "nw n=1",
    "nw n=32",
    "nw n=257",
    "nw n=530",
    "nw n=264",
    # Patches that are mirrored more than once; aligned rows or not; one, two and three passes.
    "hotspot n=1 iterations=3",
    "hotspot n=5 iterations=16",
    "hotspot n=232 iterations=10",
    "hotspot n=229 iterations=7",
    "hotspot n=120 iterations=11",
    "pathfinder n=1 rows=5",
    "pathfinder n=3001 rows=23",
    "pathfinder n=1600 rows=130 pyramid=127",
    "pathfinder n=2100 rows=3 pyramid=1",
    # With three points, five of the eight clusters stay empty.
    "kmeans n=3 iterations=3",
    "kmeans n=8300 iterations=2",
    "kmeans n=700 clusters=3 iterations=1",
    "kmeans n=700 clusters=11 iterations=3",
    "kmeans n=700 clusters=16 iterations=2",
    "backprop n=1",
    "backprop n=1043",
    "3dconv n=1",
    "3dconv n=3",
    "3dconv n=37",
    "3dconv n=44",
]
# Their arithmetic is exact, or that of the reference in the same order.
SAME_BITS = {"nw", "hotspot", "pathfinder", "kmeans"}


def run(pagefall, case, flags, ranks=None):
    name, *settings = case.split()
    words = [name, *(f"--set={setting}" for setting in settings), *flags.split()]
    cases = pagefall.json("run", *words, "--device=cpu", "--reps=1", "--policy=dev", ranks=ranks)
    assert {case["status"] for case in cases} == {"ok"}
    return cases


@pytest.mark.parametrize("case", CASES)
def test_tuned_kernels_solve_the_references_problem_on_any_split(pagefall, case):
    [reference] = run(pagefall, case, "")
    tuned = run(pagefall, case, "--variant=tuned --check=full --gpus=1,3 --staging=direct,async")
    [checksum] = {each["checksum"] for each in tuned}
    assert checksum == reference["checksum"] or reference["workload"] not in SAME_BITS
    assert tuned[0]["flops"] == reference["flops"]
    assert tuned[0]["moved_bytes"] == reference["moved_bytes"] or case.startswith("hotspot")


@pytest.mark.parametrize(("iterations", "passes"), [(1, 1), (7, 1), (8, 2), (10, 2), (17, 3)])
def test_tuned_hotspot_declares_the_passes_that_it_makes(pagefall, iterations, passes):
    [case] = run(pagefall, f"hotspot n=40 iterations={iterations}", "--variant=tuned")
    assert case["moved_bytes"] == passes * 12 * 40 * 40


@pytest.mark.parametrize("case", ["nw n=5200", "backprop n=140001"])
def test_blocks_that_grow_with_the_size_are_right(pagefall, case):
    run(pagefall, case, "--variant=tuned --gpus=2")


def test_split_tuned_kmeans_exchanges_nothing_but_its_reduction(pagefall):
    def exchanged(iterations):
        case = f"kmeans n=2000 iterations={iterations}"
        return run(pagefall, case, "--variant=tuned --gpus=2", ranks=2)[0]["exchanged_bytes"]

    # Each of the two gets the other's 65 sums of 8 bytes for each of 8 clusters.
    assert exchanged(5) - exchanged(4) == 2 * 8 * 65 * 8
