"""What stream and ahead keep on the GPU, by the bytes that cross the link."""

import pytest

MIB = 2**20
# These go over their data once, and so do the tuned bicg and mvt.
ONE_PASS = "2dconv 3dconv gemv gesummv image-stream knn lavamd nw pathfinder rotate saxpy sobel"
ONE_PASS = [*ONE_PASS.split(), "vector_rand", "vector_seq"]


def predict(pagefall, words, policy="stream"):
    return pagefall.json("predict", *words.split(), "--machine=h100", f"--policy={policy}")


def every_workload(pagefall, flags):
    listed = pagefall.json("list")
    for variant in ("reference", "tuned"):
        names = " ".join(one["name"] for one in listed if variant in one["variants"])
        yield from predict(pagefall, f"{names} --variant {variant} {flags}")


def test_every_workload_runs_at_ratio_2_and_a_single_pass_moves_its_data_once(pagefall):
    cases = list(every_workload(pagefall, "--size 1GiB --ratio 2"))
    assert {case["reason"] for case in cases} == {""}
    once = [case for case in cases if case["workload"] in ONE_PASS]
    once += predict(pagefall, "bicg mvt --variant tuned --size 1GiB --ratio 2")
    once += predict(
        pagefall, "spmv --set iterations=1 --variant reference,tuned --size 1GiB --ratio 2"
    )
    for case in once:
        for direction in ("htod_bytes", "dtoh_bytes"):
            moved = sum(buffer[direction] for buffer in case["buffers"].values())
            used = sum(each["bytes"] for each in case["buffers"].values() if each[direction])
            assert 0 < moved <= 1.2 * used, (case["workload"], case["variant"], direction)


@pytest.mark.parametrize("room", ["--ratio 0", ""])
def test_where_all_fits_no_buffer_is_copied_twice(pagefall, room):
    for case in every_workload(pagefall, f"--size 1GiB {room}"):
        assert case["status"] == "ok", case["reason"]
        steered = case["workload"] in ("bfs", "cg", "srad")  # The host reads cells on the way.
        for name, buffer in case["buffers"].items():
            # A host step changes daxpy's y between the kernels.
            times = 2 if (case["workload"], name) == ("daxpy", "y") else 1
            assert buffer["htod_bytes"] <= times * buffer["bytes"], (case["workload"], name)
            if not steered:
                assert buffer["dtoh_bytes"] <= times * buffer["bytes"], (case["workload"], name)


def test_only_inputs_arrive_and_only_results_leave(pagefall):
    (case,) = predict(pagefall, "hotspot --set n=4096 --set iterations=6 --ratio 0")
    moved = {name: (one["htod_bytes"], one["dtoh_bytes"]) for name, one in case["buffers"].items()}
    assert moved == {"power": (64 * MIB, 0), "temperature": (64 * MIB, 64 * MIB), "next": (0, 0)}


@pytest.mark.parametrize(("workload", "read_share"), [("hotspot", 2 / 3), ("kmeans", 32 / 33)])
@pytest.mark.parametrize("policy", ["stream", "ahead"])
def test_sweeps_over_a_little_more_than_the_room_keep_most_of_it(
    pagefall, workload, read_share, policy
):
    (case,) = predict(pagefall, f"{workload} --size 1GiB --set iterations=10 --ratio 0.25", policy)
    if_nothing_stayed = 10 * read_share * case["footprint_bytes"]
    assert case["htod_bytes"] <= if_nothing_stayed / 2


def test_bayesian_reads_again_little_more_than_what_the_room_cannot_hold(pagefall):
    (case,) = predict(pagefall, "bayesian --size 1GiB --set orders=4 --ratio 2")
    scores = case["buffers"]["scores"]
    least = 4 * scores["bytes"] * 2 / 3
    assert least < scores["htod_bytes"] < 1.2 * least
    assert scores["dtoh_bytes"] == scores["bytes"]


def test_srad_passes_on_little_more_than_what_the_room_cannot_hold(pagefall):
    (case,) = predict(pagefall, "srad --size 1GiB --set iterations=4 --ratio 2")
    # All six buffers are alive between an iteration's two kernels, and the room holds two.
    least = (1 + 4 * 4) * case["buffers"]["image"]["bytes"]
    assert least < case["htod_bytes"] < 1.2 * least


def test_a_layers_output_stays_for_the_layers_that_read_it(pagefall):
    (case,) = predict(pagefall, "resnet50 --variant tuned --set batch=16 --ratio 2")
    images, weights = 16 * 3 * 224 * 224 * 4, case["buffers"]["weights"]["bytes"]
    assert images + weights <= case["htod_bytes"] < 1.5 * (images + weights)


def test_a_diagonal_brings_in_only_the_edges_of_its_tiles(pagefall):
    (case,) = predict(pagefall, "nw --set n=8192 --ratio 2")
    tiles = (8192 // 16) ** 2
    assert case["buffers"]["table"]["htod_bytes"] == tiles * (17 + 16) * 4


def test_a_product_keeps_a_band_of_one_operand_while_the_other_passes(pagefall):
    (case,) = predict(pagefall, "gemm --variant tuned --set n=20480 --ratio 2.5")
    passes = {name: one["htod_bytes"] / one["bytes"] for name, one in case["buffers"].items()}
    # The room holds half of A, but not all, so B passes twice, but for where it turns round.
    assert passes["A"] == passes["C"] == 1 and 1 < passes["B"] < 2
