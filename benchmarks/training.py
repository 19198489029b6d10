"""Times a training step through both front ends, beside their peers."""

import argparse
import contextlib
import importlib.util
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from contenders import CONTENDERS
from workloads import ROOT, WORKLOADS, Workload

IN_CPP = ["cpp-nshtrainer", "cpp-libtorch"]
IN_PEERS_ENVIRONMENT = ["original", "ignite"]
PEERS_PYTHON = ROOT / "build/peers/bin/python"
# Adam magnifies rounding errors, so losses are compared after only a few steps.
CHECKED_STEPS = 4
LOSS_TOLERANCE = 1e-3


class Contender:
    """A process that trains when asked. It has its memory to itself, and starts only once."""

    def __init__(self, name: str, workload: str, device: str, **variables: str) -> None:
        self.name = name
        self.microseconds: list[float] = []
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
        """The seconds that a new network's first steps take, and the last loss."""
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

    def peak_megabytes(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024

    def close(self) -> None:
        self._process.communicate()


def is_installed(name: str) -> bool:
    if name in IN_PEERS_ENVIRONMENT:
        return PEERS_PYTHON.exists()
    return name != "lightning" or importlib.util.find_spec(name) is not None


def takes_part(name: str, work: Workload) -> bool:
    return (work.in_cpp or name not in IN_CPP) and (work.has_images or "channels-last" not in name)


def save_data(work: Workload, steps: int) -> None:
    torch.manual_seed(0)
    weights = work.network().state_dict() if work.in_cpp else {}
    x, y = work.data(max(steps, CHECKED_STEPS) * work.batch_size)
    torch.save({"x": x, "y": y, "batch_size": work.batch_size, "weights": weights}, "data.pt")


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def report(contenders: list[Contender], losses: dict[str, float]) -> None:
    """Compares each contender with the nshtrainer listed last before it."""
    print(f"  {'':26}{'microseconds a step':38}{'nshtrainer is faster by':26}peak MB  loss")
    ours = contenders[0]
    for theirs in contenders:
        ours = theirs if "nshtrainer" in theirs.name else ours
        ratios = [a / b for a, b in zip(theirs.microseconds, ours.microseconds, strict=True)]
        gain = "" if ours is theirs else spread(ratios, ".2f")
        print(
            f"  {theirs.name:26}{spread(theirs.microseconds, ',.0f'):38}{gain:26}"
            f"{theirs.peak_megabytes():7}  {losses[theirs.name]:.6f}"
        )


def compare(workload: str, options: argparse.Namespace) -> None:
    work = WORKLOADS[workload]
    steps = options.steps or work.steps
    save_data(work, steps)
    with contextlib.ExitStack() as stack:
        contenders = [
            stack.enter_context(contextlib.closing(Contender(name, workload, options.device)))
            for name in options.contenders
            if takes_part(name, work)
        ]
        # This run also warms each one up.
        losses = {each.name: each.train(CHECKED_STEPS, shuffle=False)[1] for each in contenders}
        for each in contenders * options.rounds:
            each.microseconds.append(each.train(steps, shuffle=True)[0] / steps * 1e6)
        print(f"\n{workload}: median (range) of {options.rounds} turns of {steps} steps")
        report(contenders, losses)
    for name, loss in losses.items():
        agrees = math.isclose(loss, losses.get("plain", loss), rel_tol=LOSS_TOLERANCE)
        if "nshtrainer" in name and not agrees:
            raise SystemExit(f"the loss of {name} differs from the plain loop's")


def main() -> None:
    everyone = [*CONTENDERS, *IN_CPP]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--contenders", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, help="the length of each turn")
    options = parser.parse_args()
    for name in [name for name in options.contenders if not is_installed(name)]:
        print(f"{name} is not installed, and is left out")
        options.contenders.remove(name)
    for workload in options.workloads:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            compare(workload, options)


if __name__ == "__main__":
    main()
