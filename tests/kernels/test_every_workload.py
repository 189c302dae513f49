"""Every registered workload, under the checking view and against its plain reference."""

from collections import defaultdict

import pytest

NETWORKS = ["resnet18", "resnet50", "yolov3-tiny", "yolov3"]
OWN_SIZES = {
    "image-stream": "--size 100KB --set width=97 --set height=54",
    "gaussian": "--set n=61",
}
# Tuned products have tiles of 128 rows, so they need this much to split at all.
PRODUCTS = ["gemm", "2mm", "3mm", "syr2k"]


def groups(pagefall):
    """Workloads that can share a command line, with the flags that size them."""
    grouped = defaultdict(list)
    for workload in pagefall.json("list"):
        name = workload["name"]
        for variant in workload["variants"]:
            if variant == "tuned" and name in NETWORKS[1::2]:
                continue  # They share their kernels, and have a test of their own.
            size = OWN_SIZES.get(name, "--size 250KB")
            if name in NETWORKS:
                size = "--set image=32 --set batch=3"
            elif name in PRODUCTS:
                size = "--set n=132" if variant == "tuned" else "--set n=45"
            grouped[f"{size} --variant {variant}"].append(name)
    return grouped


def test_one_quick_pass_in_private_windows(pagefall):
    """Short enough for the sanitizers, which then see any access outside a footprint's window."""
    for flags, names in groups(pagefall).items():
        # The networks share their kernels.
        names = [name for name in names if name not in NETWORKS or name == "yolov3-tiny"]
        words = flags.replace("250KB", "100KB").replace("batch=3", "batch=1").split()
        cases = pagefall.json(
            "run", *names, *words, "--device=cpu", "--policy=dev", "--gpus=3", "--reps=1"
        )
        assert [case["status"] for case in cases] == ["ok"] * len(names)


def test_every_workload_is_right_however_it_is_split(pagefall):
    floating = {one["name"] for one in pagefall.json("list") if one["reduces_floats"]}
    checksums = defaultdict(set)
    for flags, names in groups(pagefall).items():
        words = ["run", *names, *flags.split(), "--device=cpu", "--reps=1", "--check=full"]
        # Private windows hold nothing but footprints, so they show most. Networks are slow.
        cases = pagefall.json(*words, "--gpus=1,3" if names[0] in NETWORKS else "--gpus=1,3,4")
        cases += pagefall.json(*words, "--policy=dev", "--gpus=3", ranks=3)
        if names[0] not in NETWORKS:
            cases += pagefall.json(*words, "--gpus=4", "--gpus-per-rank=2", "--policy=zc", ranks=2)
        for case in cases:
            assert case["status"] == "ok"
            checksums[case["workload"], case["variant"]].add(case["checksum"])
    assert len({name for name, _ in checksums}) >= 39
    assert {name for (name, _), sums in checksums.items() if len(sums) > 1} <= floating


def test_the_large_tuned_networks_are_right_in_private_windows(pagefall):
    words = "--variant=tuned --set=image=19 --set=batch=2 --device=cpu --policy=dev --gpus=2"
    cases = pagefall.json("run", *NETWORKS[1::2], *words.split(), "--reps=1", "--check=full")
    assert [case["status"] for case in cases] == ["ok", "ok"]


@pytest.mark.parametrize("other", ["--policy=stream", "--policy=ahead", "--staging=async"])
def test_slices_and_asynchronous_staging_change_no_result(pagefall, other):
    floating = {one["name"] for one in pagefall.json("list") if one["reduces_floats"]}
    ran = set()
    for flags, names in groups(pagefall).items():
        names = [name for name in names if name not in NETWORKS[1::2]]  # They share their kernels.
        words = ["run", *names, *flags.split(), "--device=cpu", "--reps=1", "--gpus=2"]
        plain = pagefall.json(*words)
        changed = pagefall.json(*words, "--check=full", other, status=None)
        for before, after in zip(plain, changed, strict=True):
            if "stages through shared memory" in after["reason"]:
                continue
            assert after["status"] == "ok", after["reason"]
            assert after["checksum"] == before["checksum"] or after["workload"] in floating
            ran.add(after["workload"])
    assert len(ran) >= (19 if "staging" in other else 37)
