"""Times each native optimizer's step beside torch.optim's default."""

import argparse
import statistics
import time
from typing import Any

import torch

from nshtrainer import _native

Shapes = list[tuple[int, ...]]

MODELS: dict[str, Shapes] = {
    "10M parameters": [(1024, 1024), (1024,)] * 10,
    "500 small tensors": [(32, 32), (32,)] * 250,
    "6 tiny tensors": [(64, 32), (64,), (64, 64), (64,), (10, 64), (10,)],
}
NAMES = "AdamW Adam SGD Adagrad Adadelta Adafactor Adamax ASGD NAdam RAdam RMSprop Rprop"
OPTIMIZERS = {name: (name, {}) for name in NAMES.split()}
OPTIMIZERS["SGD+momentum"] = ("SGD", {"momentum": 0.9})
ROUNDS = 7
SECONDS_PER_ROUND = 0.01


def parameters(shapes: Shapes) -> list[torch.Tensor]:
    params = [torch.randn(shape, requires_grad=True) for shape in shapes]
    for param in params:
        param.grad = torch.randn_like(param)
    return params


def seconds_per_step(optimizer: Any) -> float:
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_PER_ROUND:
        optimizer.step()
        steps += 1
    return elapsed / max(steps, 1)


def compare(name: str, options: dict[str, float], shapes: Shapes) -> list[float]:
    """The median seconds of torch.optim's step and of ours, which take turns."""
    options = {"lr": 1e-3, **options}
    stock = getattr(torch.optim, name)(parameters(shapes), **options)
    groups = [{"params": parameters(shapes)}]
    native = _native.NativeOptimizer({"name": name.lower(), **options}, groups)
    # RAdam's first five steps are cheaper than the rest.
    for _ in range(6):
        stock.step()
        native.step()
    rounds = [(seconds_per_step(stock), seconds_per_step(native)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optimizers", nargs="+", choices=OPTIMIZERS, default=list(OPTIMIZERS))
    labels = parser.parse_args().optimizers
    print(f"Microseconds a step in float32 on {torch.get_num_threads()} threads: torch.optim, ours")
    print(" " * 12 + "".join(f"{model:>28}" for model in MODELS))
    for label in labels:
        times = [compare(*OPTIMIZERS[label], shapes) for shapes in MODELS.values()]
        cells = (f"{a * 1e6:12.0f}{b * 1e6:9.1f}{a / b:6.1f}x" for a, b in times)
        print(f"{label:12}" + "".join(cells), flush=True)


if __name__ == "__main__":
    main()
