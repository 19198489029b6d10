"""Times each replaced CPU operator, forward and backward, beside torch's own."""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

import nshtrainer

Case = tuple[str, Callable[..., torch.Tensor], list[tuple[int, ...]]]

PRODUCTS = [
    (32, 64, 64),
    (64, 784, 256),
    (1024, 128, 512),
    (1000, 333, 77),
    (16, 2048, 2048),
    (256, 768, 3072),
    (2048, 2048, 2048),
]


def batch_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return F.batch_norm(x, torch.zeros_like(bias), torch.ones_like(bias), weight, bias, True)


def first_convolution(*shape: int, stride: int = 1) -> Callable[..., torch.Tensor]:
    return partial(F.conv2d, torch.randn(shape), stride=stride, padding=1)


causal_attention = partial(F.scaled_dot_product_attention, is_causal=True)
CASES: list[Case] = [
    *[("linear", F.linear, [(m, k), (n, k), (n,)]) for m, k, n in PRODUCTS],
    ("bmm", torch.bmm, [(24, 128, 64), (24, 64, 128)]),
    ("bmm", torch.bmm, [(64, 50, 32), (64, 32, 50)]),
    ("attention", causal_attention, [(16, 4, 64, 32)] * 3),
    ("attention", causal_attention, [(1, 8, 1024, 64)] * 3),
    ("attention", F.scaled_dot_product_attention, [(4, 6, 197, 64)] * 3),
    ("first convolution", first_convolution(128, 1, 28, 28), [(32, 1, 3, 3), (32,)]),
    ("first convolution", first_convolution(64, 3, 32, 32), [(64, 3, 3, 3), (64,)]),
    ("first convolution", first_convolution(8, 3, 224, 224, stride=2), [(32, 3, 3, 3), (32,)]),
    ("gelu", F.gelu, [(1024, 512)]),
    ("max pool", lambda x: F.max_pool2d(x, 2), [(128, 32, 28, 28)]),
    ("max pool", lambda x: F.max_pool2d(x, 3, 2, 1), [(8, 64, 112, 112)]),
    ("batch norm", batch_norm, [(128, 32, 28, 28), (32,), (32,)]),
    ("batch norm", batch_norm, [(32, 512, 7, 7), (512,), (512,)]),
]


def shortest_time(operator: Callable[..., torch.Tensor], shapes: list[tuple[int, ...]]) -> float:
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    gradient = torch.randn_like(operator(*inputs))
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.1:
        started = time.perf_counter()
        torch.autograd.grad(operator(*inputs), inputs, gradient)
        times.append(time.perf_counter() - started)
    return min(times)


def time_in_a_step(cases: list[Case], *, fast_paths: bool) -> list[float]:
    class Host(nshtrainer.LightningModule):
        def validation_step(self, batch: Any) -> None:
            with torch.enable_grad():
                times.extend(shortest_time(operator, shapes) for _, operator, shapes in cases)

    times: list[float] = []
    settings = {"accelerator": "cpu", "barebones": True, "inference_mode": False}
    nshtrainer.Trainer(fast_paths=fast_paths, **settings).validate(Host(), [torch.ones(1)])
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="time only these operators")
    names = parser.parse_args().names
    cases = [case for case in CASES if case[0] in names or not names]
    # Ours go first, so that torch's kernels also find the memory that they need already mapped.
    times = [time_in_a_step(cases, fast_paths=fast) for fast in (True, False)]
    print(f"{'':56}{'torch, us':>10}{'ours, us':>10}{'ratio':>7}  GFLOP/s")
    for (name, _, shapes), ours, stock in zip(cases, *times, strict=True):
        line = f"{name:18}{shapes[:2]!s:38}{stock * 1e6:10.0f}{ours * 1e6:10.0f}{stock / ours:7.2f}"
        if name == "linear":
            work = 6e-9 * math.prod(shapes[0]) * shapes[1][0]
            line += f"  {work / stock:.0f} to {work / ours:.0f}"
        print(line)


if __name__ == "__main__":
    main()
