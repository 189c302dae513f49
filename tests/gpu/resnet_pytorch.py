"""Times a forward pass of both ResNets in PyTorch with cuDNN, in float32 without TF32.

Usage: tests/gpu/run python3 tests/gpu/resnet_pytorch.py [--batch N] [--image SIDE] [--profile]
Prints one JSON object, of seconds by network. Each is the median for the faster of PyTorch's two
memory formats. `--profile` also prints the time of each format and of its kernels, to stderr.
"""

import argparse
import json
import statistics
import sys

import torch
import torchvision

NETWORKS = ("resnet18", "resnet50")
FORMATS = (torch.contiguous_format, torch.channels_last)
WARM_UPS = 3  # The first lets cuDNN try its algorithms.
REPETITIONS = 9


def seconds_of_one_pass(model: torch.nn.Module, images: torch.Tensor) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    model(images)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3


def print_kernels(model: torch.nn.Module, images: torch.Tensor) -> None:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        seconds_of_one_pass(model, images)
    for kernel in sorted(profile.key_averages(), key=lambda one: -one.device_time_total):
        if kernel.device_time_total > 0:
            line = f"{kernel.device_time_total:9.0f} us {kernel.count:4} x {kernel.key[:110]}"
            print(line, file=sys.stderr)


def median_seconds(network: str, layout: torch.memory_format, options: argparse.Namespace) -> float:
    with torch.device("cuda"):
        model = torchvision.models.get_model(network, weights=None).eval().to(memory_format=layout)
        images = torch.rand(options.batch, 3, options.image, options.image) * 2 - 1
    images = images.contiguous(memory_format=layout)
    with torch.inference_mode():
        times = [seconds_of_one_pass(model, images) for _ in range(WARM_UPS + REPETITIONS)]
        median = statistics.median(times[WARM_UPS:])
        if options.profile:
            print(f"{network}, {layout}: {median * 1e3:.3f} ms", file=sys.stderr)
            print_kernels(model, images)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--image", type=int, default=224)
    parser.add_argument("--profile", action="store_true")
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    seconds = {net: min(median_seconds(net, one, options) for one in FORMATS) for net in NETWORKS}
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
