"""stream under ballast on the stand-in's lazy streams, where a forgotten wait or copy shows."""

import pytest
from stand_in import stand_in


@pytest.fixture
def gpus(tmp_path):
    return stand_in(tmp_path)


@pytest.mark.parametrize(
    "workload",
    [
        "hotspot --size 15MiB --set iterations=3",  # Halos, between kept cells and passing ones.
        "srad --size 15MiB --set iterations=2",  # The host reads a corner.
        "bfs --size 9MiB",  # It steers, clears and reduces.
        "kmeans --size 15MiB --set iterations=2",
        "daxpy --size 15MiB",  # A host step.
        "nw --size 6MiB",  # Diagonals.
        "lud --variant tuned --set n=760",  # A row and a column.
    ],
    ids=lambda words: words.split()[0],
)
def test_kept_cells_stay_right_in_any_room_on_any_gpus(gpus, workload):
    expected = gpus.case(f"{workload} --gpus 1 --policy dev")["checksum"]
    cases = gpus.cases(f"{workload} --policy stream --gpus 1,2 --ratio 0,0.7,4")
    cases += gpus.cases(
        f"{workload} --policy stream --gpus 4 --gpus-per-rank 2 --split tiles --ratio 4", ranks=2
    )
    assert [(case["reason"], case["checksum"]) for case in cases] == [("", expected)] * 7


def test_a_diagonal_of_tiles_moves_in_a_few_calls(gpus):
    tiles = 100
    case = gpus.case(f"nw --set n={16 * tiles} --gpus 1 --policy stream --ratio 2")
    assert case["status"] == "ok"
    # For each diagonal: three boxes in, the kernel, and one box out. There are 10,000 tiles.
    assert len(gpus.calls("cudaLaunchKernel", "cudaMemcpy")) < 6 * (2 * tiles - 1)
