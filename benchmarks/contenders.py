"""One Python contender of `training.py`: contenders.py CONTENDER WORKLOAD DEVICE.

For each line of input, a number of steps and 0 or 1 for shuffling, it trains a new network on
`data.pt` and prints `result SECONDS LAST_LOSS`. Each imports only the packages that it needs.
"""

import contextlib
import gc
import importlib
import io
import logging
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset
from workloads import WORKLOADS

Result = tuple[float, float]
RANKS = int(os.environ.get("WORLD_SIZE", "1"))  # `ddp.py` starts several.


@dataclass(frozen=True)
class Job:
    net: nn.Module
    x: Tensor
    y: Tensor
    batch_size: int
    shuffle: bool
    device: str

    def loader(self) -> DataLoader[Any]:
        # With a generator of its own, the loader leaves dropout the same for every contender.
        dataset = TensorDataset(self.x, self.y)
        if RANKS > 1 and not self.shuffle:  # Lightning's own sampler shuffles regardless.
            share = DistributedSampler[Any](dataset, RANKS, int(os.environ["RANK"]), shuffle=False)
            return DataLoader(dataset, self.batch_size, sampler=share)
        return DataLoader(dataset, self.batch_size, self.shuffle, generator=torch.Generator())

    def gathered(self) -> Iterable[tuple[Tensor, Tensor]]:
        order = (torch.randperm if self.shuffle else torch.arange)(len(self.x))
        for rows in order.split(self.batch_size):
            yield self.x.index_select(0, rows), self.y.index_select(0, rows)


def loss_of(logits: Tensor, y: Tensor) -> Tensor:
    if y.ndim > 1:
        return cross_entropy(logits.flatten(0, 1), y.flatten())
    return cross_entropy(logits, y)


def finish(started: float, loss: Any) -> Result:
    value = float(loss)  # Waits for the device.
    return time.perf_counter() - started, value


def timed_module(base: Any, job: Job) -> Any:
    """The same script for every trainer."""

    class Timed(base):
        def training_step(self, batch: list[Tensor], batch_idx: int) -> Tensor:
            loss = loss_of(self.net(batch[0]), batch[1])
            self.log("loss", loss)
            return loss

        def configure_optimizers(self) -> torch.optim.Optimizer:
            return torch.optim.AdamW(self.parameters(), 1e-3)

        def on_train_start(self) -> None:
            self.started = time.perf_counter()

        def on_train_epoch_end(self) -> None:
            self.result = finish(self.started, self.trainer.callback_metrics["loss"])

    module = Timed()
    module.net = job.net
    return module


def with_trainer(package: str, job: Job, **settings: Any) -> Result:
    L = importlib.import_module(package)
    module = timed_module(L.LightningModule, job)
    L.Trainer(max_epochs=1, accelerator=job.device, devices=RANKS, **settings).fit(
        module, job.loader()
    )
    return module.result


def with_original(job: Job) -> Result:
    import nshconfig

    import nshtrainer as nt

    class Base(nt.LightningModuleBase[nshconfig.Config]):
        def __init__(self) -> None:
            super().__init__(nshconfig.Config())

        @classmethod
        def hparams_cls(cls) -> type:
            return nshconfig.Config

    # Its third default logger, W&B, needs an account.
    loggers = [nt.configs.CSVLoggerConfig(), nt.configs.TensorboardLoggerConfig()]
    config = nt.TrainerConfig(
        max_epochs=1,
        accelerator=job.device,
        devices=[0] if job.device == "cuda" else None,
        loggers=loggers,
    )
    module = timed_module(Base, job)
    nt.Trainer(config).fit(module, job.loader())
    return module.result


def with_ignite(job: Job) -> Result:
    from ignite.engine import create_supervised_trainer

    optimizer = torch.optim.AdamW(job.net.to(job.device).parameters(), 1e-3)
    device = None if job.device == "cpu" else job.device
    engine = create_supervised_trainer(job.net, optimizer, loss_of, device)
    started = time.perf_counter()
    return finish(started, engine.run(job.loader()).output)


def with_loop(
    job: Job, *, tuned: bool = False, channels_last: bool = False, compiled: bool = False
) -> Result:
    layout = {"memory_format": torch.channels_last} if channels_last else {}
    net = job.net.to(job.device, **layout)
    optimizer = torch.optim.AdamW(net.parameters(), 1e-3, fused=tuned or None)
    forward = torch.compile(net) if compiled else net
    started = time.perf_counter()
    for x, y in job.gathered() if tuned else job.loader():
        if channels_last or job.device != "cpu":
            x, y = x.to(job.device, **layout), y.to(job.device)
        optimizer.zero_grad()
        loss = loss_of(forward(x), y)
        loss.backward()
        optimizer.step()
    return finish(started, loss.detach())


CONTENDERS: dict[str, Callable[[Job], Result]] = {
    "nshtrainer": partial(with_trainer, "nshtrainer"),
    "original": with_original,
    "lightning": partial(with_trainer, "lightning"),
    "ignite": with_ignite,
    "plain": with_loop,
    "tuned": partial(with_loop, tuned=True),
    "tuned-compiled": partial(with_loop, tuned=True, compiled=True),
    "nshtrainer-channels-last": partial(with_trainer, "nshtrainer", channels_last=True),
    "tuned-channels-last": partial(with_loop, tuned=True, channels_last=True),
}


def main(contender: str, workload: str, device: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if RANKS > 1 and contender == "lightning":
        # Left to itself, it would listen on every interface.
        store = torch.distributed.FileStore("lightning.store", RANKS)
        rank = int(os.environ["RANK"])
        torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=RANKS)
    work, data = WORKLOADS[workload], torch.load("data.pt")
    for line in sys.stdin:
        steps, shuffle = map(int, line.split())
        x, y = (data[name][: steps * work.batch_size * RANKS] for name in "xy")
        torch.manual_seed(0)
        with contextlib.redirect_stdout(io.StringIO()):
            job = Job(work.network(), x, y, work.batch_size, bool(shuffle), device)
            result = CONTENDERS[contender](job)
        del job
        gc.collect()
        print("\nresult", *result, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
