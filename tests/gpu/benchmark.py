"""Each figure beside its baseline from the same run, on a real GPU:

tests/gpu/run python3 tests/gpu/benchmark.py [SECTION[=WORKLOAD,...]]...
"""

import math
import statistics
import sys
from functools import cache

from checks import STAGED, listed
from harness import BUILD, PAGEFALL, ROOT, expect, json_of, main, on_two_ranks, run
from sparse import sparse

GEMM_SIDE, SAXPY_CELLS, HOTSPOT_SIDE, HOTSPOT_STEPS = 4096, 2**29, 8192, 20
# The share of the device copy rate that each tuned workload should reach.
BANDWIDTH = {"saxpy": 0.95, "vector_seq": 0.85, "gemv": 0.85}
BANDWIDTH |= dict.fromkeys(("atax", "bicg", "mvt", "gesummv", "2dconv"), 0.8)
BANDWIDTH |= dict.fromkeys(("sobel", "rotate"), 0.6)
LU_SIDE, QR_SIDE, STREAMED_SIDE = 16384, 8192, 20480
# Each tuned application's size, its peer, and the share of the peer's speed that it should reach.
APPLICATIONS = {
    "resnet18": ("--set batch=64", "cuDNN", 1.0),
    "resnet50": ("--set batch=64", "cuDNN", 1.0),
    "lud": (f"--set n={LU_SIDE}", "getrf", 0.7),
    "gaussian": (f"--set n={LU_SIDE}", "getrf", 0.6),
    "gramschmidt": (f"--set n={QR_SIDE}", "QR", 0.7),
    "hotspot": ("--size 1GiB", "copy", 1.5),
    "kmeans": ("--size 1GiB", "copy", 0.85),
    "backprop": ("--size 1GiB", "copy", 0.85),
    "pathfinder": ("--size 1GiB", "copy", 0.85),
    "nw": ("--size 1GiB", "copy", 0.25),
    "3dconv": ("--size 4GiB", "copy", 0.9),
}
PARTITIONS = "--partitions 8 --gpus 8"
SPLIT_SIZES = {"lud": "256MiB", "gaussian": "128MiB", "gramschmidt": "32MiB"}
# The most that 8 partitions should take, as a multiple of the whole card's time.
SPLIT_TARGETS = dict.fromkeys(("hotspot", "srad", "cfd", "fluid", "kmeans"), 1.3)
SPLIT_TARGETS |= {"atax": 1.5, "bicg": 1.5, "mvt": 1.5, "lud": 2.5, "nw": 5, "gaussian": 5}
# MiB at which no constant of the model was fitted; less where `zc` would take many seconds.
USUAL_MODEL_SIZES = (130, 310)
MODEL_SIZES = {"gaussian": (9, 15), "gramschmidt": (2, 7), "syr2k": (9, 34), "lud": (70, 130)}
MODEL_SIZES |= dict.fromkeys(("gemm", "2mm", "3mm"), (50, 170))
MODEL_SIZES |= dict.fromkeys(("resnet18", "resnet50", "yolov3-tiny"), (290, 630))
MODEL_SIZES |= {"yolov3": (900, 1200)}


@cache
def baselines():
    sizes = (GEMM_SIDE, SAXPY_CELLS, HOTSPOT_SIDE, HOTSPOT_STEPS)
    seconds = json_of([BUILD / "tests/gpu/baselines", *sizes])
    print("baselines, in seconds:", seconds)
    return seconds


def compare(name, ours, baseline, unit, target):
    figures = f"{ours:.4g} against {baseline:.4g} {unit}: {ours / baseline:.3f}"
    expect(ours / baseline >= target, f"{name}: {figures} (target {target:.2f})")


def on_device(words):
    return run(f"{words} --policy dev")[0]


def kernels_and_exchanges(case):
    return case["phases"]["kernels"] + (case["phases"]["exchange"] or 0)


def copy_rate():
    return 2 * 2**31 / baselines()["copy_2gib"]


@cache
def cusolver():
    return json_of([BUILD / "tests/gpu/cusolver_factors", LU_SIDE, QR_SIDE])


@cache
def pytorch():
    return json_of([sys.executable, ROOT / "tests/gpu/resnet_pytorch.py"])


def peer_seconds(peer, name, size):
    if peer == "cuDNN":
        return pytorch()[name]
    if peer == "copy":  # Of the bytes that the reference must move: for hotspot, a pass each step.
        (reference,) = json_of([PAGEFALL, "predict", name, *size.split(), "--format", "json"])
        return reference["moved_bytes"] / copy_rate()
    return cusolver()["lu" if peer == "getrf" else "qr"]


def applications(only=None):
    for name in only or APPLICATIONS:
        size, peer, target = APPLICATIONS[name]
        words = f"{name} {size} --variant tuned"
        whole, split = on_device(words), on_device(f"{words} {PARTITIONS} --reps 1")
        ours, theirs = whole["kernel_seconds"], peer_seconds(peer, name, size)
        figures = f"{1e3 * ours:.4g} ms, {peer} {1e3 * theirs:.4g} ms: {theirs / ours:.3f}"
        cost = kernels_and_exchanges(split) / kernels_and_exchanges(whole)
        expect(theirs / ours >= target, f"{name}: {figures} (target {target}); split x {cost:.2f}")


def bandwidth(only=None):
    for name in only or BANDWIDTH:
        case = on_device(f"{name} --variant tuned --size 4GiB")
        rate = case["moved_bytes"] / case["kernel_seconds"]
        compare(f"tuned {name}, copy", rate / 1e9, copy_rate() / 1e9, "GB/s", BANDWIDTH[name])


def products(only=None):
    cublas = 2 * 8192**3 / baselines()["cublas_8192"]
    for name in only or ("gemm", "2mm", "3mm", "syr2k"):
        size, target = ("--set n=8192", 0.85) if name == "gemm" else ("--size 4GiB --reps 1", 0.8)
        case = on_device(f"{name} --variant tuned {size}")
        rate = case["flops"] / case["kernel_seconds"]
        compare(f"tuned {name}, cuBLAS", rate / 1e12, cublas / 1e12, "TFLOP/s", target)


def splitter():
    sizes = {
        "gemm": f"--set n={GEMM_SIDE}",
        "saxpy": f"--set n={SAXPY_CELLS}",
        "hotspot": f"--set n={HOTSPOT_SIDE} --set iterations={HOTSPOT_STEPS}",
    }
    for name, size in sizes.items():
        ours = on_device(f"{name} {size}")["kernel_seconds"]
        compare(f"{name}, plain CUDA", 1 / ours, 1 / baselines()[name], "runs/s", 1 / 1.02)


def partitions():
    one, four = run("gemm --variant tuned --set n=8192 --policy dev --partitions 4 --gpus 1,4")
    speeds = (1 / case["phases"]["kernels"] for case in (four, one))
    compare("tuned gemm on 4 partitions, on 1", *speeds, "runs/s", 3.6)


def split_overhead(only=None):
    """Kernels and exchanges on 8 partitions, as a multiple of their time on the whole card."""
    factors = {}
    for workload in listed(only):
        name = workload["name"]
        if name in ("spmv", "cg"):  # `sparse` has these, and `applications` the other tuned ones.
            continue
        published = name.startswith(("bfs", "yolo", *APPLICATIONS.keys() - {"3dconv"}))
        variant = workload["variants"][0 if published else -1]
        words = f"{name} --size {SPLIT_SIZES.get(name, '1GiB')} --variant {variant}"
        cases = [on_device(f"{words} --timeout 90 {split}") for split in ("", PARTITIONS)]
        whole, split = map(kernels_and_exchanges, cases)
        factors[name] = split / whole
        exchanges = cases[1]["phases"]["exchange"]
        how = cases[1]["launch"] + (f", {exchanges / split:.0%} in exchanges" if exchanges else "")
        most = SPLIT_TARGETS.get(name, math.inf)
        expect(split / whole <= most, f"{name}: {1e3 * whole:.3g} ms x {split / whole:.2f} ({how})")
    mean = statistics.geometric_mean(factors.values())
    expect(only or mean <= 1.3, f"geometric mean of {len(factors)}: {mean:.3f}")


def exchange():
    for transport in ("nccl", "mpi-cuda", "mpi-host"):
        seconds = json_of(on_two_ranks([BUILD / "tests/gpu/exchange_rate", transport], transport))
        rates = (2**28 / seconds[way] / 1e9 for way in ("pagefall", "bare"))
        compare(f"256 MiB over {transport}, the bare call", *rates, "GB/s each way", 0.9)


def compare_streamed(case, resident, baseline, most):
    name = f"{case['workload']} streamed at ratio {case['achieved_ratio']:.2f}"
    moved = f"{case['htod_bytes'] / 1e9:.2f} GB in, {case['dtoh_bytes'] / 1e9:.2f} GB out"
    times = case["seconds"] / resident
    figures = f"{case['seconds']:.4g} s, {baseline} {resident:.4g} s: {times:.3f}"
    expect(times <= most, f"{name} ({moved}): {figures} (at most {most})")


def streaming(only=None):
    if not only or "gemm" in only:
        gemm = f"gemm --variant tuned --set n={STREAMED_SIDE}"
        resident = on_device(f"{gemm} --reps 1")["kernel_seconds"]
        (case,) = run(f"{gemm} --policy stream --ratio 2.5 --reps 2")
        compare_streamed(case, resident, "its resident kernel", 1.1)
        by_tile = json_of([BUILD / "tests/gpu/cublasxt_gemm", STREAMED_SIDE, 4096, 5120])
        print(f"cublasXt, by tile: {by_tile}; the best is {min(by_tile.values()) / resident:.3f}")
    if not only or "nw" in only:
        nw = "nw --variant tuned --size 1GiB"
        (case,) = run(f"{nw} --policy stream --ratio 2")
        compare_streamed(case, on_device(nw)["seconds"], "resident with loading", 5)
    mixes = {"saxpy": "half", "2dconv": "all", "image-stream": "all"}
    for name in [name for name in mixes if not only or name in only]:
        variant = "" if name == "image-stream" else "--variant tuned"
        (case,) = run(f"{name} {variant} --size 8GiB --policy stream --ratio 10 --reps 1")
        rate = max(case["htod_bytes"], case["dtoh_bytes"]) / case["seconds"]
        plain = 2**30 / baselines()[f"1gib_in_{mixes[name]}_out"]
        compare(f"{name} streamed, plain copies", rate / 1e9, plain / 1e9, "GB/s", 0.9)


def staging(only=None):
    for name in only or STAGED:
        cases = run(f"{name} --size 512MiB --policy dev --staging direct,async --timeout 20")
        direct, asynchronous = (1e3 * case["kernel_seconds"] for case in cases)
        print(f"| {name} | {direct:.3g} | {asynchronous:.3g} | {direct / asynchronous:.2f} |")


def pipeline():
    for name in ("saxpy", "hotspot", "gemm"):
        words = f"{name} --size 512MiB --reps 6"
        rates = (on_device(words + flag)["repetitions_per_second"] for flag in (" --pipeline", ""))
        compare(f"{name} with --pipeline, without", *rates, "repetitions/s", 0)


def model(only=None):
    """The kernels' time as the model has it, over that measured, where nothing is paged."""
    by_sizes, errors = {}, {}
    for name in (workload["name"] for workload in listed(only)):
        by_sizes.setdefault(MODEL_SIZES.get(name, USUAL_MODEL_SIZES), []).append(name)
    # Several workloads share a process, as starting CUDA takes longer than most of their cases.
    groups = [
        (sizes, names[first : first + 10])
        for sizes, names in by_sizes.items()
        for first in range(0, len(names), 10)
    ]
    for (small, large), names in groups:
        words = f"{' '.join(names)} --size {small}MiB,{large}MiB --policy dev --policy zc"
        measured = run(f"{words} --reps 2 --timeout 30")
        profile = "h200" if "H200" in measured[0]["machine"] else "h100"
        predict = [PAGEFALL, "predict", *words.split(), "--machine", profile, "--format", "json"]
        for index, (ours, modelled) in enumerate(zip(measured, json_of(predict), strict=True)):
            real, guess = ours["kernel_seconds"], modelled["kernel_seconds"]
            factor = guess / real if real and guess else math.inf
            case = f"{ours['workload']} {ours['footprint_bytes'] >> 20} MiB {ours['policy']}"
            print(f"{case}: {real or math.nan:.4g} s x {factor:.2f}")
            series = f"{ours['policy']} at the {('smaller', 'larger')[index // 2 % 2]} size"
            errors.setdefault(series, []).append(max(factor, 1 / factor))
    for series, each in errors.items():
        median, near = statistics.median(each), statistics.mean(error <= 2 for error in each)
        figures = f"median error {median:.2f}, {near:.0%} within 2 times, worst {max(each):.1f}"
        expect(median <= 1.3 and near >= 0.9, f"{series}: {figures}")


if __name__ == "__main__":
    main(
        [
            bandwidth,
            products,
            applications,
            splitter,
            partitions,
            split_overhead,
            sparse,
            exchange,
            streaming,
            staging,
            pipeline,
            model,
        ]
    )
