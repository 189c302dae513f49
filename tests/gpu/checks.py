"""Checks on a real GPU: tests/gpu/run python3 tests/gpu/checks.py [SECTION[=WORKLOAD,...]]..."""

import random
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, PAGEFALL, ROOT, expect, finished, json_of, main, run, run_command

STAGED = """vector_seq vector_rand saxpy gemv gemm 2dconv 3dconv lavamd nw kmeans srad backprop
pathfinder hotspot lud bayesian knn resnet18 resnet50 yolov3-tiny yolov3""".split()
# The first study's workloads, at 4 GiB or at a size that runs in under 10 s.
STUDY = dict.fromkeys("2dconv 2mm 3mm atax backprop bfs bicg gemm gesummv mvt nw".split(), "4GiB")
STUDY |= {"syr2k": "1200MiB", "gramschmidt": "185MiB", "gaussian": "620MiB"}
STREAMED_SIZES = dict.fromkeys(("gaussian", "gramschmidt"), "16MiB")
STREAMED_SIZES |= dict.fromkeys(("resnet18", "resnet50", "yolov3-tiny", "yolov3"), "600MiB")
STREAMED_SIZES |= {"image-stream": "200MiB"}
EVERY_WAY = "--split bands,tiles --launch direct,graph"


def listed(only=None):
    workloads = json_of([PAGEFALL, "list", "--format", "json"])
    return [one for one in workloads if not only or one["name"] in only]


def small(workload, size):
    """The workload at a small size, in every variant."""
    name = workload["name"]
    sized = f"--size {size}"
    if name.startswith(("resnet", "yolo")):
        sized = "--set image=32 --set batch=3"
    elif name == "image-stream":
        sized += " --set width=200 --set height=54"
    return f"{name} {sized} --reps 1 --variant {','.join(workload['variants'])}"


def stagings(workload):
    return "--staging direct,async" if workload["name"] in STAGED else ""


def in_parallel(check, items, workers=8):
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(check, items))


def main_job():
    with tempfile.TemporaryDirectory() as folder:
        words = "gemm --variant tuned --size 1GiB --policy dev --policy zc --gpus 1,2 --reps 1"
        cases = run(f"{words} -o {folder}/gemm.h5", "auto")
        stored = json_of([PAGEFALL, "show", f"{folder}/gemm.h5", "--format", "json"])
    same = len({case["checksum"] for case in stored}) == 1
    expect(len(cases) == 4 and same, f"one checksum; seconds {[c['seconds'] for c in cases]}")


def workloads(only=None):
    """Against the plain reference, on 1 and 3 partitions, under each policy without paging."""

    def check(workload):
        split = "--partitions 3 --gpus 1,3 --check full --policy dev --policy zc --policy stream"
        cases = run(f"{small(workload, '3MB')} {stagings(workload)} {split}")
        cases += run(f"{small(workload, '3MB')} --partitions 4 --gpus 4 --policy dev {EVERY_WAY}")
        sums = {(case["variant"], case["checksum"]) for case in cases}
        same = workload["reduces_floats"] or len(sums) == len(workload["variants"])
        expect(same, f"{workload['name']}: {len(cases)} cases, {len(sums)} checksums")

    in_parallel(check, listed(only))


def sparse_files():
    """Rows that are empty, short and longer than a tile, which no stencil has, and a deep graph."""
    rows, chance = 20000, random.Random(1)
    pairs = {(row, row - chance.randint(1, min(row - 1, 50))) for row in range(2, rows) if row % 97}
    pairs |= {(rows, col) for col in range(rows // 2, rows)}
    lines = [f"{row} {col} {chance.random():.6f}" for row, col in pairs]
    solvable = [
        *lines,
        *(f"{row} {row} {rows if row == rows else 20}" for row in range(1, rows + 1)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, entries in (("any", lines), ("definite", solvable)):
            head = [
                "%%MatrixMarket matrix coordinate real symmetric",
                f"{rows} {rows} {len(entries)}",
            ]
            Path(folder, name).write_text("\n".join(head + entries))
        ways = "--variant reference,tuned --partitions 3 --gpus 1,3 --policy dev --policy stream"
        for name, setting in (
            ("spmv", f"matrix={folder}/any"),
            ("cg", f"matrix={folder}/definite"),
            ("bfs", f"graph={folder}/any"),
        ):
            cases = run(f"{name} --set {setting} {ways} --reps 1")
            sums = {(case["variant"], case["checksum"]) for case in cases}
            expect(len(sums) == 2, f"{name}: {len(sums)} checksums, {cases[0]['metrics']}")


def streamed(only=None):
    """Under real ballast, `stream` gives the resident checksum, and loads what fits just once."""
    groups = {}
    for workload in listed(only):
        name = workload["name"]
        size = STREAMED_SIZES.get(name, "48MiB")
        for variant in workload["variants"]:
            groups.setdefault(f"--size {size} --variant {variant} --reps 1", []).append(workload)
    for flags, group in groups.items():
        words = f"{' '.join(workload['name'] for workload in group)} {flags}"
        resident = run(f"{words} --policy dev")
        cases = run(f"{words} --policy stream --ratio 0,2")
        for one, whole, fits, third in zip(group, resident, cases[::2], cases[1::2], strict=True):
            sums = {case["checksum"] for case in (whole, fits, third)}
            loads = [case["htod_bytes"] / case["footprint_bytes"] for case in (fits, third)]
            # Its host step changes y, which must then come again.
            once = loads[0] <= 1 or one["name"] == "daxpy"
            what = f"{one['name']} {whole['variant']}: loads {loads[0]:.2f} and {loads[1]:.2f}"
            expect(once and (len(sums) == 1 or one["reduces_floats"]), what)


def exact_fit():
    for size in ("6MiB", "512MiB"):
        cases = run(f"vector_seq --size {size} --policy dev --policy stream --ratio 0 --reps 2")
        ratios = [case["achieved_ratio"] for case in cases]
        expect(ratios == [0, 0], f"{size} fit at achieved ratios {ratios}")


def room():
    """Three rooms in a row in one process, as cases record them and as plain CUDA finds them."""
    cases = run("vector_seq --size 1GiB --policy stream --reps 1 --ratio 2.5,0,7")
    rooms = sorted(case["per_gpu"][0]["room_bytes"] / 2**21 for case in cases)
    expect(rooms == [64, 147, 512], f"rooms of 512 blocks at three ratios: {rooms}")
    found = json_of([BUILD / "tests/gpu/room_left"])
    expect(all(asked == left for asked, left in found["blocks"]), f"asked and left: {found}")


def study(only=None):
    def check(name):
        (case,) = run(f"{name} --size {STUDY[name]} --policy dev --reps 1")
        fill, checked = case["phases"]["fill"], case["phases"]["check"]
        times = f"kernels {case['kernel_seconds']:.3g} s, fill {fill:.2f} s, check {checked:.2f} s"
        expect(fill < 2 and checked < 2, f"{name} at {STUDY[name]}: {times}")

    in_parallel(check, only or STUDY, workers=1)


def wide_indices():
    (case,) = run("sobel --variant tuned --set n=38400 --policy dev --reps 1")
    cells = min(buffer["bytes"] for buffer in case["buffers"].values())
    expect(cells > 2**32, f"sobel with {cells} one-byte cells in a buffer")


def transports(only=None):
    def check(name):
        words = f"{name} --size 64MiB --policy dev --reps 2"
        (alone,) = run(words)
        for transport in ("mpi-host", "mpi-cuda", "nccl"):
            cases = run(f"{words} --gpus 2 {EVERY_WAY}", transport)
            found = {(case["checksum"], case["transport"]) for case in cases}
            ran = [(case["launch"], case["exchanged_bytes"]) for case in cases]
            expect(found == {(alone["checksum"], transport)}, f"{name} over {transport}: {ran}")

    sparse = [f"{name} --variant tuned" for name in ("spmv", "cg", "bfs")]
    names = ("gemm", "hotspot", "mvt", "3mm", "bfs", *sparse)
    in_parallel(check, [name for name in names if not only or name.split()[0] in only], workers=3)


def collectives():
    """With two ranks a sum has one order, so NCCL's collective and the tree give the same bits."""
    for name in ("kmeans", "atax --variant tuned"):
        words = f"{name} --size 64MiB --policy dev --gpus 2 --launch direct,graph"
        cases = [*run(words, "nccl"), *run(words, "mpi-host")]
        ran = [(case["transport"], case["launch"]) for case in cases]
        expect(len({case["checksum"] for case in cases}) == 1, f"{name}: one checksum from {ran}")


def graphs():
    """A graph keeps each kernel in its partition, and its memory out of the room."""
    used = json_of([BUILD / "tests/gpu/partition_sms"])
    owners = {sm: partition for partition, sm in used["direct"]}
    strays = [pair for pair in used["graph"] if owners.get(pair[1]) != pair[0]]
    expect(
        len(owners) == len(used["direct"]) == len(used["graph"]) and not strays,
        f"8 partitions used {len(owners)} SMs; in a graph, {len(strays)} were another's",
    )
    (case,) = run("nw --size 512MiB --policy dev --ratio 0 --launch graph")
    ran = (case["launch"], case["achieved_ratio"])
    expect(ran == ("graph", 0), f"an exact fit with graphs: {ran}")


def examples():
    """The tutorial's plug-ins and the splitter alone, built against an installed Pagefall."""
    with tempfile.TemporaryDirectory() as folder:

        def build(name):
            options = [f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_CUDA_ARCHITECTURES=native"]
            finished(["cmake", "-S", ROOT / "examples" / name, "-B", f"{folder}/{name}", *options])
            done = finished(["cmake", "--build", f"{folder}/{name}"])
            expect(done.returncode == 0, f"examples/{name} builds {done.stderr[-500:]}")

        finished(["cmake", "--install", BUILD, "--prefix", folder])
        in_parallel(build, ("blur", "own_kernel", "pagerank", "splitter"))
        for name, example, size in (
            ("blur", "blur", "--size 50MB"),
            ("transpose", "own_kernel", "--size 50MB"),
            ("pagerank", "pagerank", "--set side=500"),
        ):
            plugin = f"--plugin {folder}/{example}/{name}.so {size} --reps 1"
            cases = run(f"{name} {plugin} --policy dev --policy stream --partitions 3 --gpus 1,3")
            expect(len({case["checksum"] for case in cases}) == 1, f"{name}: one checksum")
        printed = finished([f"{folder}/splitter/squares"]).stdout
        expect(re.search(r"\b0 wrong cells", printed), f"squares: {printed[-40:]!r}")


def sanitizer(only=None):
    def check(workload):
        command = run_command(f"{small(workload, '200KB')} {stagings(workload)} --policy dev")
        split = run_command(f"{small(workload, '200KB')} --policy dev --partitions 4 {EVERY_WAY}")
        for tool, words in (("memcheck", command), ("racecheck", command), ("memcheck", split)):
            done = finished(["compute-sanitizer", "--tool", tool, "--error-exitcode=9", *words])
            said = [line for line in done.stdout.splitlines() if line.startswith("=====")]
            expect(done.returncode == 0, f"{workload['name']} under {tool}: {said[1:5]}"[:700])

    # The four networks share their kernels.
    skipped = ("resnet50", "yolov3")
    in_parallel(check, [one for one in listed(only) if one["name"] not in skipped], workers=12)


def disassembly():
    """Asynchronous copies are LDGSTS instructions."""
    functions = finished(["cuobjdump", "--dump-sass", PAGEFALL]).stdout.split("Function : ")[1:]
    copies = {"0": [], "1": []}
    for code in functions:
        if staging := re.search(r"StagingE(\d)", code[: code.index("\n")]):
            copies[staging[1]].append("LDGSTS" in code)
    direct, asynchronous = copies.values()
    expect(direct and not any(direct), f"{sum(direct)} of {len(direct)} direct kernels have them")
    expect(
        asynchronous and all(asynchronous),
        f"{sum(asynchronous)} of {len(asynchronous)} asynchronous kernels have them",
    )


if __name__ == "__main__":
    main(
        [
            main_job,
            workloads,
            sparse_files,
            streamed,
            exact_fit,
            room,
            study,
            wide_indices,
            transports,
            collectives,
            graphs,
            examples,
            sanitizer,
            disassembly,
        ]
    )
