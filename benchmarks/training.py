"""Times a training step through both front ends, beside their peers."""

import argparse
import contextlib
import functools
import io
import itertools
import logging
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import lightning
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "examples"))
import fashion_mnist_data  # noqa: E402


@dataclass(frozen=True)
class Workload:
    widths: tuple[int, ...]
    batch_size: int
    x: torch.Tensor
    y: torch.Tensor

    def network(self) -> nn.Module:
        pairs = itertools.pairwise(self.widths)
        return nn.Sequential(*[m for a, b in pairs for m in (nn.ReLU(), nn.Linear(a, b))][1:])

    def loader(self) -> DataLoader[Any]:
        return DataLoader(TensorDataset(self.x, self.y), self.batch_size, shuffle=True)

    def first(self, steps: int) -> "Workload":
        rows = steps * self.batch_size
        return replace(self, x=self.x[:rows].clone(), y=self.y[:rows].clone())


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "tiny": lambda: Workload(
        (32, 64, 64, 4), 32, torch.randn(64_000, 32), torch.randint(4, (64_000,))
    ),
    "mlp": lambda: Workload(
        (784, 256, 128, 10),
        64,
        *fashion_mnist_data.load(fashion_mnist_data.DEFAULT_FOLDER, "train").tensors,
    ),
}


def time_trainer(L: Any, work: Workload) -> float:
    """The same script under either package, with its defaults on."""

    class Timed(L.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.net = work.network()

        def training_step(self, batch: list[torch.Tensor], batch_idx: int) -> torch.Tensor:
            loss = cross_entropy(self.net(batch[0]), batch[1])
            self.log("loss", loss)
            return loss

        def configure_optimizers(self) -> torch.optim.Optimizer:
            return torch.optim.AdamW(self.parameters(), 1e-3)

        def on_train_start(self) -> None:
            self.started = time.perf_counter()

    module = Timed()
    with contextlib.redirect_stdout(io.StringIO()):
        L.Trainer(max_epochs=1, accelerator="cpu").fit(module, work.loader())
    return time.perf_counter() - module.started


def time_loop(work: Workload, *, tuned: bool) -> float:
    net = work.network()
    optimizer = torch.optim.AdamW(net.parameters(), 1e-3, fused=tuned or None)
    started = time.perf_counter()
    batches: Iterable[Any] = work.loader()
    if tuned:
        order = torch.randperm(len(work.x)).split(work.batch_size)
        batches = ((work.x.index_select(0, rows), work.y.index_select(0, rows)) for rows in order)
    for x, y in batches:
        optimizer.zero_grad()
        cross_entropy(net(x), y).backward()
        optimizer.step()
    return time.perf_counter() - started


def time_program(contender: str, work: Workload) -> float:
    torch.save({"x": work.x, "y": work.y}, "data.pt")
    program = ROOT / "build" / "benchmarks" / "nshtrainer_bench"
    command = [program, contender, "data.pt", *map(str, (work.batch_size, *work.widths))]
    return float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])


CONTENDERS: dict[str, Callable[[Workload], float]] = {
    "nshtrainer, Python": functools.partial(time_trainer, nshtrainer),
    "Lightning": functools.partial(time_trainer, lightning),
    "plain loop": functools.partial(time_loop, tuned=False),
    "hand-tuned loop": functools.partial(time_loop, tuned=True),
    "nshtrainer, C++": functools.partial(time_program, "nshtrainer"),
    "stock LibTorch loop": functools.partial(time_program, "libtorch"),
}


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def compare(name: str, work: Workload, rounds: int) -> None:
    steps = math.ceil(len(work.x) / work.batch_size)
    for contender in CONTENDERS.values():
        contender(work.first(20))
    times: dict[str, list[float]] = {label: [] for label in CONTENDERS}
    for _, (label, contender) in itertools.product(range(rounds), CONTENDERS.items()):
        times[label].append(contender(work) / steps * 1e6)

    print(f"\n{name}: median (range) of {rounds} alternating epochs of {steps} steps")
    print(f"  {'':22}{'microseconds a step':26}nshtrainer is faster by")
    ours: list[float] = []
    for label, theirs in times.items():
        ours = theirs if label.startswith("nshtrainer") else ours
        ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
        gain = "" if ours is theirs else spread(ratios, ".2f")
        print(f"  {label:22}{spread(theirs, '.0f'):26}{gain}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, help="shorten each epoch to this many steps")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.workloads:
            work = WORKLOADS[name]()
            compare(name, work.first(options.steps) if options.steps else work, options.rounds)


if __name__ == "__main__":
    main()
