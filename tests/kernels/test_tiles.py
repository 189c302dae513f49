"""`--split tiles`, and the bytes that a split makes a workload load and exchange."""

import pytest
from test_every_workload import NETWORKS, groups


def predict(pagefall, words):
    return pagefall.json("predict", *words.split(), "--machine=h100")


def test_every_workload_has_the_checksum_of_bands(pagefall):
    for flags, names in groups(pagefall).items():
        words = ["run", *names, "--device=cpu", "--reps=1"]
        if names[0] in NETWORKS:  # Each GPU would get its own copy of the weights.
            words += ["--set=image=16", "--set=batch=2", "--policy=zc", *flags.split()[-2:]]
        else:
            words += [*flags.split(), "--policy=dev"]
        bands = pagefall.json(*words, "--gpus=4", "--split=bands")
        tiles = pagefall.json(*words, "--gpus=4,6,7", "--split=tiles")
        expected = {case["workload"]: case["checksum"] for case in bands}
        assert len(tiles) == 3 * len(names)
        for case in tiles:
            assert case["status"] == "ok", case["reason"]
            assert case["checksum"] == expected[case["workload"]], case["workload"]


def test_tiles_of_ranks_agree_under_every_kind_of_policy(pagefall):
    words = ["run", "srad", "fluid", "lud", "--size=250KB", "--device=cpu", "--reps=1"]
    expected = {case["workload"]: case["checksum"] for case in pagefall.json(*words, "--gpus=1")}
    words += ["--split=tiles", "--gpus=6", "--gpus-per-rank=2", "--check=full"]
    words += [f"--policy={policy}" for policy in ("um", "pl+pf", "dev", "zc", "stream", "ahead")]
    cases = pagefall.json(*words, ranks=3)
    assert len(cases) == 18
    assert [case["checksum"] for case in cases] == [expected[case["workload"]] for case in cases]


def test_hotspot_on_sixteen_ranks_exchanges_under_half_the_bytes(pagefall):
    words = "run hotspot --set n=512 --set iterations=2 --device=cpu --reps=1 --policy=dev"
    bands, tiles = pagefall.json(*words.split(), "--split=bands,tiles", ranks=16)
    assert tiles["checksum"] == bands["checksum"]
    # One exchange, both ways across 15 borders, or across 6.
    assert bands["exchanged_bytes"] == 4 * 2 * 15 * 512
    assert tiles["exchanged_bytes"] == 4 * 2 * 6 * 512


def test_own_keeps_each_gpu_within_its_row_of_tiles(pagefall):
    words = "hotspot --set n=4096 --set iterations=1 --gpus 5 --policy pl --split tiles"
    [case] = predict(pagefall, words)
    mib = [hint["bytes"] >> 20 for hint in case["hints"] if hint["buffer"] == 2]
    # Three GPUs share the 19 blocks nearest to 3/5 of 64 MiB, and two share the other 13.
    assert mib == [14, 12, 12, 14, 12]


def test_a_product_that_bands_cannot_fit_fits_as_tiles(pagefall):
    words = "gemm --size 300GiB --policy dev --gpus 64 --gpus-per-rank 8"
    [tiles] = predict(pagefall, f"{words} --split tiles")
    assert tiles["status"] == "ok"
    # An eighth of A, an eighth of B and a 64th of C each.
    assert tiles["htod_bytes"] == pytest.approx(tiles["footprint_bytes"] * 17 / 3, rel=0.01)


def test_tuned_matrix_vector_products_load_their_matrix_once(pagefall):
    words = "atax bicg mvt --variant tuned --size 1GiB --policy dev --gpus 8,64 --split bands,tiles"
    cases = predict(pagefall, words)
    assert len(cases) == 12
    for case in cases:
        assert case["htod_bytes"] == pytest.approx(case["footprint_bytes"], rel=0.02)


def test_a_few_mib_of_column_sums_go_to_one_gpu(pagefall):
    [case] = predict(pagefall, "mvt --variant tuned --set n=16384 --policy dev --gpus 8")
    # Each of the seven others has 8 rows of tiles, and each of those leaves a row of sums.
    assert [gpu["peer_bytes"] for gpu in case["per_gpu"]] == [7 * 8 * 16384 * 4] + [0] * 7
