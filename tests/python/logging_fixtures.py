"""A small model, and independent readers of what the loggers write."""

import csv
from pathlib import Path

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import DataLoader, TensorDataset

import nshtrainer as nt


class Counting(nt.LightningModule):
    """Logs `count`: half the number of steps taken."""

    def __init__(self, width=2):
        super().__init__()
        self.save_hyperparameters()
        self.net = torch.nn.Sequential(torch.nn.Linear(width, 3), torch.nn.Linear(3, 1))

    def forward(self, x):
        return self.net(x)

    def training_step(self, batch):
        self.log("count", self.global_step / 2, prog_bar=True)
        return self(batch[0]).square().mean()

    def validation_step(self, batch):
        self.log("val", 0.25, prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01)


def batches(count):
    return DataLoader(TensorDataset(torch.ones(count, 2)))


def quiet_config(**fields):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False}
    return nt.TrainerConfig(
        **{"id": "run", "max_epochs": 1, "log_every_n_steps": 1} | quiet | fields
    )


def fit(config=None, model=None, steps=3, **keywords):
    trainer = nt.Trainer(config or quiet_config(), **keywords)
    trainer.fit(model or Counting(), batches(steps))
    return trainer


def run_folder(trainer):
    return trainer.hparams.directory.resolve_run_root_directory(trainer.hparams.id)


def read_csv(folder, name="metrics.csv"):
    with Path(folder, name).open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def read_events(folder):
    everything = {"scalars": 0, "histograms": 0, "tensors": 0, "images": 0}
    return EventAccumulator(str(folder), everything, purge_orphaned_data=False).Reload()


def curve(folder, tag):
    return [(point.step, point.value) for point in read_events(folder).Scalars(tag)]
