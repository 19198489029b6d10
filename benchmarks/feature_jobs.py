"""The jobs that features.py times, and how each runs under either Python package."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, Dataset, TensorDataset

BATCH, INPUTS, CLASSES = 32, 32, 4


@dataclass(frozen=True)
class Job:
    action: str = "fit"
    batches: int = 2
    epochs: int = 1
    width: int = 64
    tensors: int = 0
    """Small parameters besides those of the network."""
    metrics: int = 0
    """Values logged on each step besides the loss."""
    validates: bool = False
    workers: int | None = None
    """If set, the data is a map-style dataset that is read sample by sample."""
    extra: str | None = None
    """Something that only a Python module can do."""
    config: dict[str, Any] = field(default_factory=dict)
    """Fields of nshtrainer's `TrainerConfig`."""
    keywords: Callable[[Any], dict[str, Any]] | None = None
    """The same for Lightning's `Trainer`, where they are not the same fields."""


class Samples(Dataset[Any]):
    def __init__(self, x: torch.Tensor, y: torch.Tensor) -> None:
        self.x, self.y = x, y

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, index: int) -> Any:
        return self.x[index] * 2, self.y[index]


def make_loader(job: Job, batches: int) -> DataLoader[Any]:
    x, y = torch.randn(batches * BATCH, INPUTS), torch.randint(CLASSES, (batches * BATCH,))
    data = TensorDataset(x, y) if job.workers is None else Samples(x, y)
    return DataLoader(data, BATCH, num_workers=job.workers or 0)


def make_module(L: Any, job: Job) -> Any:
    class Module(L.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.net = nn.Sequential(
                nn.Linear(INPUTS, job.width),
                nn.ReLU(),
                nn.Linear(job.width, job.width),
                nn.ReLU(),
                nn.Linear(job.width, CLASSES),
            )
            self.small = nn.ParameterList(torch.zeros(8) for _ in range(job.tensors))
            self.small_list = list(self.small)
            self.names = [f"metric{i}" for i in range(job.metrics)]
            if job.extra == "torchmetrics":
                from torchmetrics import Accuracy

                self.accuracy = Accuracy("multiclass", num_classes=CLASSES)

        def training_step(self, batch: Any, batch_idx: int) -> torch.Tensor:
            logits = self.net(batch[0])
            loss = cross_entropy(logits, batch[1])
            self.log("loss", loss)
            for name in self.names:
                self.log(name, loss, on_step=True, on_epoch=True)
            if job.extra == "torchmetrics":
                self.accuracy(logits, batch[1])
                self.log("accuracy", self.accuracy, on_step=True, on_epoch=True)
            return loss + torch.cat(self.small_list).sum() if job.tensors else loss

        def validation_step(self, batch: Any, batch_idx: int) -> None:
            self.log("score", cross_entropy(self.net(batch[0]), batch[1]))

        test_step = validation_step

        def predict_step(self, batch: Any, batch_idx: int) -> Any:
            return self.net(batch[0])

        def configure_optimizers(self) -> Any:
            optimizer = torch.optim.AdamW(self.parameters(), 1e-3)
            if job.extra != "milestones":
                return optimizer
            return [optimizer], [torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 30])]

    return Module()


def make_trainer(L: Any, job: Job) -> Any:
    common = {"max_epochs": job.epochs, "accelerator": "cpu"}
    if L.__name__ == "nshtrainer":
        return L.Trainer(L.TrainerConfig(**common, **job.config))
    return L.Trainer(**common, **(job.keywords(L) if job.keywords else job.config))


def load_config(L: Any, path: Path) -> None:
    if L.__name__ == "nshtrainer":
        L.Trainer(L.TrainerConfig.from_yaml(path))
    else:
        L.Trainer(max_epochs=L.core.saving.load_hparams_from_yaml(path)["max_epochs"])


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def time_job(L: Any, job: Job) -> float:
    """The seconds from building the trainer until all its files are written."""
    if job.action == "configure":
        path = Path("config.yaml")
        path.write_text(yaml.safe_dump({"max_epochs": job.epochs, **job.config}))
        return seconds_of(lambda: load_config(L, path))
    module, loaders = make_module(L, job), [make_loader(job, job.batches)]
    if job.validates:
        loaders.append(make_loader(job, 2))
    if job.action not in ("save", "resume"):
        return seconds_of(lambda: getattr(make_trainer(L, job), job.action)(module, *loaders))
    trainer = make_trainer(L, job)
    trainer.fit(module, *loaders)
    saving = seconds_of(lambda: trainer.save_checkpoint("saved.ckpt"))
    if job.action == "save":
        return saving
    return seconds_of(lambda: make_trainer(L, job).fit(module, *loaders, ckpt_path="saved.ckpt"))
