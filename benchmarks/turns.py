"""Starts the contenders of `training.py` and `ddp.py`, and times them in turns."""

import contextlib
import importlib.util
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import torch
from workloads import ROOT, Workload

IN_CPP = ["cpp-nshtrainer", "cpp-libtorch"]
IN_PEERS_ENVIRONMENT = ["original", "ignite"]
PEERS_PYTHON = ROOT / "build/peers/bin/python"
# Adam magnifies rounding errors, so losses are compared after only a few steps.
CHECKED_STEPS = 4
LOSS_TOLERANCE = 1e-3


class Trainable(Protocol):
    def train(self, steps: int, *, shuffle: bool) -> tuple[float, float]:
        """The seconds that a new network's first steps take, and the last loss."""


class Contender:
    """A process that trains when asked. It has its memory to itself, and starts only once."""

    def __init__(self, name: str, workload: str, device: str, **variables: str) -> None:
        self.name = name
        script, environment = ROOT / "benchmarks/contenders.py", os.environ | variables
        command: list[str | Path] = [sys.executable, script]
        if name in IN_CPP:
            command = [ROOT / "build/benchmarks/nshtrainer_bench"]
        elif name in IN_PEERS_ENVIRONMENT:
            command = [PEERS_PYTHON, script]
            environment.pop("PYTHONPATH", None)
        self._process = subprocess.Popen(
            [*command, name, workload, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            text=True,
        )

    def train(self, steps: int, *, shuffle: bool) -> tuple[float, float]:
        self.ask(steps, shuffle=shuffle)
        return self.result()

    def ask(self, steps: int, *, shuffle: bool) -> None:
        print(steps, int(shuffle), file=self._process.stdin, flush=True)

    def result(self) -> tuple[float, float]:
        assert self._process.stdout
        output = []
        for line in self._process.stdout:
            if match := re.fullmatch(r"result (\S+) (\S+)\n", line):
                return float(match[1]), float(match[2])
            output.append(line)
        raise SystemExit(f"{self.name} failed:\n{''.join(output)}")

    def peak_mebibytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024

    def close(self) -> None:
        self._process.communicate()


def is_installed(name: str) -> bool:
    if name in IN_PEERS_ENVIRONMENT:
        return PEERS_PYTHON.exists()
    return name != "lightning" or importlib.util.find_spec(name) is not None


@contextlib.contextmanager
def folder_with_data(work: Workload, batches: int) -> Iterator[None]:
    """Moves to a temporary folder that holds the `data.pt` which the contenders read."""
    torch.manual_seed(0)
    weights = work.network().state_dict() if work.in_cpp else {}
    x, y = work.data(batches * work.batch_size)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        torch.save({"x": x, "y": y, "batch_size": work.batch_size, "weights": weights}, "data.pt")
        yield


@dataclass
class Record:
    """A contender's loss after `CHECKED_STEPS`, and its microseconds a step in each turn."""

    loss: float
    microseconds: list[float] = field(default_factory=list)

    def gains_over(self, other: "Record") -> list[float]:
        """How many times faster it was in each turn."""
        return [a / b for a, b in zip(other.microseconds, self.microseconds, strict=True)]

    def agrees_with(self, other: "Record") -> bool:
        return math.isclose(self.loss, other.loss, rel_tol=LOSS_TOLERANCE)


def take_turns(contenders: Sequence[Trainable], steps: int, rounds: int) -> list[Record]:
    # The run that gives the loss also warms each one up.
    records = [Record(each.train(CHECKED_STEPS, shuffle=False)[1]) for each in contenders]
    for _ in range(rounds):
        for each, record in zip(contenders, records, strict=True):
            record.microseconds.append(each.train(steps, shuffle=True)[0] / steps * 1e6)
    return records


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
