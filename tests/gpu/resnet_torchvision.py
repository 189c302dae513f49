"""Compares the logits of both ResNets, in both variants, with torchvision's for the same inputs.

Usage: tests/gpu/run python3 tests/gpu/resnet_torchvision.py [--device cpu] [--image SIDE]
PyTorch runs on the CPU. PAGEFALL_BUILD names another build folder.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import torchvision

BUILD = Path(os.environ.get("PAGEFALL_BUILD", Path(__file__).resolve().parents[2] / "build"))
NETWORKS = ("resnet18", "resnet50")
BATCH = 3
CLASSES = 1000
# The last cells of an image's row. The tuned variant adds zeros up to a whole group of channels.
LOGIT_CELLS = {"reference": CLASSES, "tuned": 1024}
# Relative to the largest logit. Both sides add up floats, in different orders.
TOLERANCE = 1e-4


def run_pagefall(
    network: str, variant: str, staging: str, options: argparse.Namespace
) -> dict[str, np.ndarray]:
    """What one run dumps, by name."""
    flags = [f"--device={options.device}", "--policy=dev", "--reps=1", f"--staging={staging}"]
    flags += [f"--variant={variant}", f"--set=image={options.image}", f"--set=batch={BATCH}"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [BUILD / "pagefall", "run", network, *flags],
            env={**os.environ, "PAGEFALL_DUMP": folder},
            stdout=sys.stderr,
            check=True,
        )
        return {path.stem: np.fromfile(path, np.float32) for path in Path(folder).glob("*.bin")}


def layers_in_order(model: torch.nn.Module) -> list[torch.nn.Module]:
    """As Pagefall runs them: a block's projection comes before its other layers."""
    layers = [model.conv1, model.bn1]
    for block in [*model.layer1, *model.layer2, *model.layer3, *model.layer4]:
        layers += block.downsample or []
        layers += [part for name, part in block.named_children() if name.startswith(("conv", "bn"))]
    return [*layers, model.fc]


def torchvision_model(network: str, weights: np.ndarray) -> torch.nn.Module:
    model = torchvision.models.get_model(network, weights=None).eval()
    count = sum(parameter.numel() for parameter in model.parameters())
    if count != weights.size:
        sys.exit(f"{network} has {weights.size} weights, and torchvision's has {count}")
    filters, affine = [], []
    for layer in layers_in_order(model):
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_var.fill_(1 - layer.eps)  # Leaves only its scale and bias.
            affine += [layer.weight, layer.bias]
        else:
            filters.append(layer.weight)
    torch.nn.utils.vector_to_parameters(torch.tensor(weights), [*filters, *affine, model.fc.bias])
    return model


def torchvision_logits(network: str, reference: dict[str, np.ndarray], side: int) -> np.ndarray:
    rows = reference["activations.initial"].reshape(BATCH, -1)
    images = rows[:, : 3 * side * side].reshape(BATCH, 3, side, side)
    with torch.no_grad():
        model = torchvision_model(network, reference["weights.initial"])
        return model(torch.tensor(images)).numpy()


def matches(case: str, logits: np.ndarray, expected: np.ndarray) -> bool:
    largest = abs(expected).max()
    error = abs(logits - expected).max() / largest
    # Were the logits much the same for any image, agreeing on them would show little.
    between_images = abs(expected[0] - expected[1]).max() / largest
    good = bool(error < TOLERANCE < between_images / 10)
    print(
        f"{case}: {'ok' if good else 'WRONG'}, "
        f"error {error:.1e} of the largest logit, images differ by {between_images:.1e}"
    )
    return good


def compare(options: argparse.Namespace) -> list[bool]:
    """The tuned variant packs its inputs, so torchvision gets those of the reference for both."""
    cases = list(itertools.product(NETWORKS, LOGIT_CELLS, ("direct", "async")))
    expected, outcomes = {}, []
    with ThreadPoolExecutor(len(cases)) as pool:  # Most of a run goes on starting its process.
        dumps = pool.map(lambda case: run_pagefall(*case, options), cases)
        for (network, variant, staging), dumped in zip(cases, dumps, strict=True):
            if network not in expected:
                expected[network] = torchvision_logits(network, dumped, options.image)
            last = dumped["activations"].reshape(BATCH, -1)[:, -LOGIT_CELLS[variant] :]
            case = f"{network} {variant} {staging}"
            outcomes.append(matches(case, last[:, :CLASSES], expected[network]))
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--image", type=int, default=224)
    return 0 if all(compare(parser.parse_args())) else 1


if __name__ == "__main__":
    sys.exit(main())
