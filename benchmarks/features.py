"""Times each feature through both front ends beside Lightning, at one size and ten times that."""

import argparse
import contextlib
import gc
import importlib
import json
import logging
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from feature_jobs import Job, time_job

PROGRAM = Path(__file__).resolve().parents[1] / "build" / "benchmarks" / "nshtrainer_features"
PACKAGES = {"Lightning": "lightning.pytorch", "Python": "nshtrainer"}
SCALES = (1, 10)
OFFLINE = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}
UNSAVED = {"enable_checkpointing": False}
EACH_STEP = {"log_every_n_steps": 1}
SCORE = {"primary_metric": {"monitor": "score", "mode": "min"}}

Sized = Callable[[int], Job]


def steps(**fields: Any) -> Sized:
    return lambda scale: Job(batches=50 * scale, **fields)


def epochs(**fields: Any) -> Sized:
    return lambda scale: Job(epochs=5 * scale, validates=True, **fields)


def weights(action: str) -> Sized:
    return lambda scale: Job(action, width=round(1000 * math.sqrt(scale)), config=UNSAVED)


def using(config: dict[str, Any], make: Callable[[Any], Any] = lambda L: []) -> dict[str, Any]:
    """A config, and the callback that does its work in Lightning, if there is one."""
    return {"config": config, "keywords": lambda L: {"callbacks": make(L)}}


def named(*names: str, **fields: Any) -> dict[str, Any]:
    return {"callbacks": [{"name": name, **fields} for name in names]}


def logging_to(name: str, make: Callable[[Any], Any], **fields: Any) -> dict[str, Any]:
    config = {"loggers": [{"name": name, **fields}], **EACH_STEP}
    return {"config": config, "keywords": lambda L: {"logger": make(L), **EACH_STEP}}


def norm_logging(L: Any) -> Any:
    class Norms(L.Callback):
        def on_before_optimizer_step(self, trainer: Any, module: Any, optimizer: Any) -> None:
            module.log_dict(L.utilities.grad_norm(module, 2))

    return Norms()


FEATURES: dict[str, Sized] = {
    "fit": steps(),
    "validate": steps(action="validate"),
    "test": steps(action="test"),
    "predict": steps(action="predict"),
    "metrics": lambda scale: Job(batches=50, metrics=10 * scale),
    "torchmetrics": steps(extra="torchmetrics"),
    "tensors": lambda scale: Job(batches=5, tensors=200 * scale),
    "clipping": steps(config={"gradient_clip_val": 0.1}),
    "accumulation": steps(config={"accumulate_grad_batches": 4}),
    "dataset": steps(workers=0),
    "workers": steps(workers=2),
    "csv": steps(**logging_to("csv", lambda L: L.loggers.CSVLogger("."))),
    "tensorboard": steps(**logging_to("tensorboard", lambda L: L.loggers.TensorBoardLogger("."))),
    "wandb": steps(extra="wandb", **logging_to("wandb", lambda L: L.loggers.WandbLogger())),
    "lr_monitor": steps(**using({}, lambda L: L.callbacks.LearningRateMonitor())),
    "ema": steps(**using(named("ema", decay=0.999), lambda L: L.callbacks.EMAWeightAveraging())),
    "norms": steps(
        **using(
            {"log_norms": {"log_grad_norm": True, "log_grad_norm_per_param": True}}, norm_logging
        )
    ),
    "throughput": steps(
        **using(
            named("throughput_monitor"),
            lambda L: L.callbacks.ThroughputMonitor(lambda batch: len(batch[0])),
        )
    ),
    "finite_checks": steps(**using(named("finite_checks"))),
    "gradient_skipping": steps(**using(named("gradient_skipping", threshold=100))),
    "timer_and_table": epochs(
        **using(named("epoch_timer", "print_table_metrics"), lambda L: L.callbacks.Timer())
    ),
    "early_stopping": epochs(
        **using(
            {"early_stopping": {"patience": 100}, **SCORE},
            lambda L: L.callbacks.EarlyStopping("score", patience=100),
        )
    ),
    "best_and_last": epochs(
        **using(SCORE, lambda L: L.callbacks.ModelCheckpoint(monitor="score", save_last=True))
    ),
    "milestones": epochs(extra="milestones"),
    "save": weights("save"),
    "resume": weights("resume"),
    "config": lambda scale: Job(
        "configure", config={"meta": {f"key{i}": [i, "text"] for i in range(100 * scale)}}
    ),
    "start-up": lambda scale: Job(batches=1),
}

Measure = tuple[float, float]
"""Seconds, and the peak resident MiB."""


def peak_mebibytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure_here(L: Any, job: Job, *, warm_up: bool) -> Measure:
    if job.extra in ("torchmetrics", "wandb"):
        importlib.import_module(job.extra)
    # A full collection of all that was imported would add 0.2 s to whichever job it fell in.
    gc.freeze()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if warm_up:
            time_job(L, replace(job, batches=2, epochs=1, width=8, tensors=0))
        measure = time_job(L, job), peak_mebibytes()
        if job.extra == "wandb":
            sys.modules["wandb"].teardown()
        return measure


def serve(package: str) -> None:
    """Answers each request from a fork, which has a peak of its own and needs no imports."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    L = importlib.import_module(package)
    for request in sys.stdin:
        name, scale = json.loads(request)
        job = FEATURES[name](scale)
        if name == "start-up":
            print(json.dumps(measure_here(L, job, warm_up=False)), file=answers)
            continue
        importlib.import_module("torch._dynamo")  # Any torch optimizer imports it.
        if os.fork():
            os.wait()
            continue
        measure = None
        try:
            measure = measure_here(L, job, warm_up=job.extra != "wandb")
        except Exception:
            traceback.print_exc()
        print(json.dumps(measure), file=answers)
        os._exit(0)


class Package:
    """A process that has imported one of the two packages."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.process = subprocess.Popen(
            [sys.executable, __file__, "--serve", package],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | OFFLINE,
        )

    def ask(self, name: str, scale: int) -> Measure:
        print(json.dumps([name, scale]), file=self.process.stdin, flush=True)
        seconds, megabytes = json.loads(self.process.stdout.readline())
        return seconds, megabytes

    def measure(self, name: str, scale: int) -> Measure | None:
        if name != "start-up":
            return self.ask(name, scale)
        started = time.perf_counter()
        with (fresh := Package(self.package)).process:
            megabytes = fresh.ask(name, scale)[1]
            return time.perf_counter() - started, megabytes


def measure_program(name: str, scale: int) -> Measure | None:
    job = FEATURES[name](scale)
    if job.extra:
        return None
    fields = {key: value for key, value in vars(job).items() if key not in ("extra", "keywords")}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [PROGRAM, json.dumps(fields | {"warm_up": name != "start-up"})]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        whole = time.perf_counter() - started
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, megabytes = map(float, result.stdout.split()[-2:])
    return whole if name == "start-up" else seconds, megabytes


def row(name: str, contenders: list[Callable[[str, int], Measure | None]], rounds: int) -> str:
    scales = SCALES[:1] if name == "start-up" else SCALES
    times: list[list[float]] = [[] for _ in contenders]
    for scale in scales:
        results = [[measure(name, scale) for measure in contenders] for _ in range(rounds)]
        columns = [list(filter(None, column)) for column in zip(*results, strict=True)]
        for own, column in zip(times, columns, strict=True):
            own += [statistics.median(seconds for seconds, _ in column)] if column else []
    cells = [" / ".join(f"{1000 * seconds:,.0f}" for seconds in own) for own in times]
    for i, own in enumerate(times[1:], 1):
        ratios = (f"{theirs / ours:.1f}x" for theirs, ours in zip(times[0], own, strict=False))
        cells[i] += f" ({' / '.join(ratios)})" if own else ""
    peaks = " / ".join(f"{max(peak for _, peak in column):.0f}" for column in columns if column)
    return f"| `{name}` | {' | '.join(cells)} | {peaks} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    with contextlib.ExitStack() as stack:
        packages = [Package(package) for package in PACKAGES.values()]
        for package in packages:
            stack.enter_context(package.process)
            package.ask("config", 1)  # Its imports must not run beside the other's timings.
        contenders = [*(package.measure for package in packages), measure_program]
        print(
            "| Feature | Lightning, ms | Python, ms | C++, ms | Peak MiB |\n|---|--:|--:|--:|--:|"
        )
        for name in options.features:
            print(row(name, contenders, options.rounds), flush=True)


if __name__ == "__main__":
    main()
